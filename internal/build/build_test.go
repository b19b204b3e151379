package build

import (
	"runtime/debug"
	"testing"
)

func TestOnlyShoalsOwnCommitIsNamed(t *testing.T) {
	stamps := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	for main, want := range map[string]string{module: "0123456789ab+changes", "example.com/billing": ""} {
		if got := stampedCommit(&debug.BuildInfo{Main: debug.Module{Path: main}, Settings: stamps}); got != want {
			t.Errorf("in %s the commit is %q, want %q", main, got, want)
		}
	}
}
