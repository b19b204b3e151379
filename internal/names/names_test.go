package names

import (
	"strings"
	"testing"
)

func TestValid(t *testing.T) {
	for _, name := range []string{"a", "_1", "web-1.example.com", "ci@build", "हिन्दी", strings.Repeat("海", maxLength)} {
		if !Valid(name) {
			t.Errorf("%q is refused", name)
		}
	}
	for _, name := range []string{"", "..", "-a", "a b", "a/b", "a:b", "a\n", "a\xff", strings.Repeat("a", maxLength+1)} {
		if Valid(name) {
			t.Errorf("%q is accepted", name)
		}
	}
}
