package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/test/rig"
)

const checkout = "../.."

func read(t rig.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	rig.Check(t, err)
	return string(text)
}

// findAll returns what the pattern's one group matches.
func findAll(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// eachInManual calls check for all that find finds on each page, which must be something.
func eachInManual(t *testing.T, find func(text string) []string, check func(page, found string)) {
	checked := 0
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md", "test/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, page := range pages {
			for _, found := range find(read(t, page)) {
				check(page, found)
				checked++
			}
		}
	}
	if checked == 0 {
		t.Error("the manual has nothing to check")
	}
}

var code = regexp.MustCompile("(?s)```.*?```|`.*?`")

// usesOf finds the arguments of each use of a program in a page's code.
func usesOf(program string) func(string) []string {
	return func(text string) []string {
		return findAll("(?m)(?:^ *|[`(]|[$|;:&] |\\./)"+program+" ([^`|;&)#<>\n]+)", strings.Join(code.FindAllString(text, -1), "\n"))
	}
}

func TestTheReadmesFirstClusterRuns(t *testing.T) {
	w := newWorld(t)
	examples, err := filepath.Abs(checkout + "/examples")
	rig.Check(t, err)
	rig.Check(t, os.Symlink(examples, filepath.Join(w.Dir, "examples")))
	section := findAll(`(?s)\n## A first cluster\n(.*?)\n## `, read(t, checkout+"/README.md"))

	var printed string
	moved := map[string]string{}
	for _, line := range findAll(`(?m)^\./shoal (.*)`, strings.Join(section, "")) {
		if args := strings.Fields(line); args[0] == "agent" {
			w.startAsShown(args[1:], moved)
		} else {
			printed += w.Agents[0].Shoal(args...)
		}
	}
	rig.Check(t, says(printed, "alive", "created", "succeeded", "/#code="))
	w.awaitStatus(w.Agents[0], "3 of 3 alive", "No problems")
	rig.Eventually(t, func() error { // the latest fire may have only just begun
		return says(w.Agents[0].Shoal("jobs", "logs", "hello"), "Hello, Beijing", " on a", " on b", " on c")
	})
}

// startAsShown starts an agent with no key and no data directory, as a new user does. Only its
// ports are moved to free ones.
func (w world) startAsShown(flags []string, moved map[string]string) {
	value := func(flag, otherwise string) string {
		if i := slices.Index(flags, flag); i >= 0 {
			return flags[i+1]
		}
		return otherwise
	}
	a := w.Add(value("-node", ""))
	bind, http := value("-bind", agent.DefaultBind), value("-http-addr", agent.DefaultHTTPAddr)
	for _, pair := range [][2]string{{bind, a.Addr}, {nextPort(bind), nextPort(a.Addr)}, {http, a.HTTPAddr}} {
		if moved[pair[0]] != "" {
			w.Fatalf("%s is used twice", pair[0])
		}
		moved[pair[0]] = pair[1]
	}
	for _, word := range flags {
		if strings.ContainsAny(word, ".:") {
			if word = moved[word]; word == "" {
				w.Fatalf("%s names an address at which no agent listens", flags)
			}
		}
		a.Flags = append(a.Flags, word)
	}
	a.DataDir, a.Env = "", []string{"SHOAL_KEY="}
	a.Launch().AwaitLog("agent running")
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	user, helps := newWorld(t).Add("user"), map[string]string{}
	helpOf := func(command string) string {
		if _, known := helps[command]; !known {
			helps[command] = user.Try(strings.Fields(command + " -h")...).Stdout
		}
		return helps[command]
	}
	eachInManual(t, usesOf("shoal"), func(page, line string) {
		words := strings.Fields(line)
		command := words[0]
		if command == "COMMAND" || strings.HasPrefix(command, "-") {
			rig.Check(t, says(helpOf(""), "shoal "+command))
			return
		}
		if len(words) > 1 && !strings.HasPrefix(words[1], "-") && strings.Contains(helpOf(command), "Subcommands:") {
			command += " " + words[1]
		}
		if !regexp.MustCompile(`^Usage: shoal ` + regexp.QuoteMeta(command) + `\s`).MatchString(helpOf(command)) {
			t.Errorf("%s: there is no `shoal %s`", page, command)
		}
		flags := append(findAll(`(?m)^  (-[a-z-]+)`, helpOf(command)), "-h")
		for _, flag := range findAll(` (-[a-z-]+)`, line) {
			if !slices.Contains(flags, flag) {
				t.Errorf("%s: `shoal %s` has no %s", page, command, flag)
			}
		}
	})
}

func TestTheManualsMakeTargetsExist(t *testing.T) {
	targets := findAll(`(?m)^([a-z-]+):`, read(t, checkout+"/GNUmakefile"))
	eachInManual(t, usesOf("make"), func(page, line string) {
		for word := range strings.FieldsSeq(line) {
			if strings.Contains(word, "=") {
				break // variables come last
			}
			if !slices.Contains(targets, word) {
				t.Errorf("%s: there is no `make %s`", page, word)
			}
		}
	})
}

func TestTheManualsHCLLoads(t *testing.T) {
	w := newWorld(t)
	user := w.Add("user")
	blocks := func(text string) []string { return findAll("(?s)```hcl\n(.*?)```", text) }
	eachInManual(t, blocks, func(page, block string) {
		if strings.Contains(block, `job "`) {
			if _, err := job.Parse(page, []byte(block)); err != nil {
				t.Errorf("%v in:\n%s", err, block)
			}
			return
		}
		// The missing file is reached only if the first has loaded, and keeps the agent from starting.
		result := user.Try("agent", "-config-file", w.Write("shown.hcl", block), "-config-file", "missing.hcl")
		if !strings.Contains(result.Stderr, "missing.hcl") {
			t.Errorf("%s: %s in:\n%s", page, result.Stderr, block)
		}
	})
}

func TestTheManualsLinksResolve(t *testing.T) {
	links := func(text string) []string { return findAll(`\]\(([^):]+)\)`, code.ReplaceAllString(text, "")) }
	eachInManual(t, links, func(page, link string) {
		file, anchor, _ := strings.Cut(link, "#")
		target := page
		if file != "" {
			target = filepath.Join(filepath.Dir(page), file)
		}
		if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(read(t, target)), anchor) {
			t.Errorf("%s: %s leads nowhere", page, link)
		}
	})
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(text string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range findAll(`(?m)^#+ (.*)`, text) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}
