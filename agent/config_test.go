package agent

import "testing"

func TestAnAddressWithoutAPortGetsTheDefault(t *testing.T) {
	for bind, want := range map[string]string{"10.0.0.1": "10.0.0.1:7646", "::1": "[::1]:7646", "[::1]": "[::1]:7646", "[::1]:1": "[::1]:1"} {
		if got := (Config{Bind: bind}).withDefaults().Bind; got != want {
			t.Errorf("%s becomes %s, want %s", bind, got, want)
		}
	}
}
