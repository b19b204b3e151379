// Package build says which version of Shoal is running.
package build

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

const module = "github.com/shoaljob/shoal"

// A release sets these with -ldflags "-X github.com/shoaljob/shoal/internal/build.version=…".
var (
	version = "0.1.0-dev"
	commit  string
)

// Info describes a binary.
type Info struct {
	Version string `json:"version"`
	// Commit ends in "+changes" if the tree had some that were not committed.
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// This describes the running binary.
func This() Info { return this() }

var this = sync.OnceValue(func() Info {
	stamps, _ := debug.ReadBuildInfo()
	return Info{version, cmp.Or(commit, stampedCommit(stamps), "unknown"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
})

func (i Info) String() string {
	return fmt.Sprintf("Shoal %s (commit %s, %s, %s)", i.Version, i.Commit, i.Go, i.Platform)
}

// stampedCommit is what the go command noted, if it built from a clone of Shoal. In a program that
// embeds an agent, the note is of that program's commit.
func stampedCommit(info *debug.BuildInfo) string {
	if info == nil || info.Main.Path != module {
		return ""
	}
	var revision, changes string
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			revision = fmt.Sprintf("%.12s", s.Value)
		case s.Key == "vcs.modified" && s.Value == "true":
			changes = "+changes"
		}
	}
	return revision + changes
}
