package command

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/internal/history"
)

func writeConfig(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheExampleConfigLoadsAndShowsEveryKey(t *testing.T) {
	const example = "../config.hcl.example"
	s, err := loadAgentSettings([]givenFlag{{"config-file", example}})
	if err != nil {
		t.Fatal(err)
	}
	kept := history.Limits{Age: s.History.Age, Records: s.History.Records, Bytes: s.History.Bytes}
	if s.Lease != agent.DefaultLease || s.Slots != agent.DefaultSlots || s.MaxClockSkew != agent.DefaultMaxClockSkew ||
		s.DrainTimeout != agent.DefaultDrainTimeout || kept != history.DefaultLimits {
		t.Errorf("the example does not show the defaults: %+v", s.Config)
	}
	text, err := os.ReadFile(example)
	if err != nil {
		t.Fatal(err)
	}
	s.flags.VisitAll(func(f *flag.Flag) {
		shown := regexp.MustCompile(`(?m)^` + strings.ReplaceAll(f.Name, "-", "_") + `s? +=`).Match(text)
		if !shown && !strings.HasPrefix(f.Name, "config-") {
			t.Errorf("the example lacks the key for -%s", f.Name)
		}
	})
	if _, err := loadAgentSettings([]givenFlag{{"config-file", "../packaging/agent.hcl"}}); err != nil {
		t.Error(err)
	}
}

func TestFlagsOverrideFilesAndLaterFilesEarlierOnes(t *testing.T) {
	dir := t.TempDir()
	first := writeConfig(t, t.TempDir(), "first.hcl", "node = \"first\"\nwitness = true\nslots = 1\njoin = [\"x\", \"y\"]\ntags = { a = 1, b = 1 }")
	writeConfig(t, dir, "1.hcl", "\ufeffslots = 2\r\n\r\nwitness = false\r\ntag = [\"b=2\"]\r\n")
	writeConfig(t, dir, "2.HCL", "slots = 3\nretry_join = \"z\"\ndrivers = []")
	writeConfig(t, dir, "notes.txt", "not a config")

	s, err := loadAgentSettings([]givenFlag{{"node", "flag"}, {"config-dir", dir}, {"config-file", first}, {"join", "w"}, {"tag", "c=3"}})
	if err != nil {
		t.Fatal(err)
	}
	if s.Node != "flag" || s.Witness || s.Slots != 3 || len(s.Drivers) != 0 ||
		!slices.Equal(s.Join, []string{"w"}) || !slices.Equal(s.RetryJoin, []string{"z"}) ||
		!maps.Equal(s.Tags, map[string]string{"a": "1", "b": "2", "c": "3"}) {
		t.Errorf("got %+v", s.Config)
	}
}

func TestABadConfigNamesItsLineAndCause(t *testing.T) {
	for line, cause := range map[string]string{
		`rpc_auth = "x"`:       `"rpc_auth" is not expected`,
		`data_dri = "x"`:       `Did you mean "data_dir"`,
		`lease = 5`:            "a duration, such as 5s",
		`slots = "many"`:       "a whole number",
		`witness = "perhaps"`:  "true or false",
		`node = ["a", "b"]`:    "takes one value",
		`join = [["a"]]`:       "must be a string",
		`history_size = "big"`: "256MiB",
		`log_level = "loud"`:   "use one of",
		`node = "${HOME}"`:     "Variables not allowed",
		`node = "a`:            "Invalid multi-line string",
	} {
		path := writeConfig(t, t.TempDir(), "agent.hcl", "# a comment\n"+line+"\n")
		_, err := loadAgentSettings([]givenFlag{{"config-file", path}})
		if err == nil || !strings.Contains(err.Error(), "agent.hcl:2,") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want line 2 and %q", line, err, cause)
		}
	}
}

func TestAnEndlessConfigIsRefused(t *testing.T) {
	if _, err := loadAgentSettings([]givenFlag{{"config-file", "/dev/zero"}}); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("got %v", err)
	}
}
