// Package importer turns the jobs of other schedulers into job files.
//
// Each sub-package reads one source into a Report. Nothing is dropped or changed silently:
// what differs in Shoal gets a warning, and an entry that cannot be converted gets an error
// and is left out.
package importer

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shoaljob/shoal/job"
)

const (
	maxFileBytes = 16 << 20
	maxEntries   = 100_000
)

// Source reads the text of a file into a report.
type Source func(r *Report, text string, opts Options)

// Options holds what a file does not say.
type Options struct {
	// Timezone is that of the machine that ran the jobs; empty if unknown.
	Timezone string
	// Node pins every job to one agent.
	Node string
	// User owns a crontab that has no user column.
	User string
	// Home finds a user's home directory, or returns "".
	Home func(user string) string
	// OnCrash, Misfire and Overlap override what the source would do.
	OnCrash job.OnCrash
	Misfire job.Misfire
	Overlap bool
	// Vars resolves Spring's placeholders, ahead of the file's own values. Its keys are folded.
	Vars map[string]string
}

// Import converts the text of a file. Every job in the report that has not Failed is valid.
func Import(source Source, text string, opts Options) *Report {
	r := &Report{}
	source(r, text, opts)
	if r.Overfull() {
		r = &Report{}
		r.Errorf(0, "the file has more than %d entries", maxEntries)
	}
	if len(r.Jobs) == 0 && !r.Failed() {
		r.Errorf(0, "found no jobs")
	}
	lines := map[string]int{}
	for _, j := range r.Jobs {
		if j.Failed() {
			continue
		}
		if line, taken := lines[j.Name]; taken {
			j.Errorf(j.Line, "the job on line %d has the same name", line)
		}
		lines[j.Name] = j.Line
		j.adopt(opts)
		j.withholdCredentials()
		j.validate()
	}
	return r
}

func (j *Job) adopt(opts Options) {
	j.OnCrash = cmp.Or(opts.OnCrash, j.OnCrash)
	j.Misfire = cmp.Or(opts.Misfire, j.Misfire)
	if j.Overlap = j.Overlap || opts.Overlap; j.Overlap && j.Chained {
		j.Overlap = false
		j.Warnf(j.Line, "concurrency is allowed, but in Shoal the runs of a parent or child job do not overlap")
	}
	if opts.Node != "" {
		j.RequireTag("node", opts.Node)
	}
	if j.Timezone == "" && len(j.Cron)+len(j.Quartz) > 0 {
		if j.Timezone = opts.Timezone; j.Timezone == "" {
			j.Errorf(j.Line, "the job follows its host's time zone, and this host's is unknown; name it with -timezone")
		}
	}
}

func (j *Job) validate() {
	if err := j.Validate(); err != nil {
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			j.Errorf(j.Line, "%s", problem)
		}
	}
}

// ReadText reads a file as UTF-8 with LF line ends, whatever byte order mark it has.
func ReadText(file io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("the file is larger than %d MiB", maxFileBytes>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d is not UTF-8 text; convert the file first, as with iconv -f GBK -t UTF-8", number)
		}
	}
	return text, nil
}
