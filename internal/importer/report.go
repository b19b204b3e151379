package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/shoaljob/shoal/job"
)

// Note tells the user what did not carry over.
type Note struct {
	Line  int // 0 for the file as a whole
	Error bool
	Text  string
}

// Format renders the note as one line in a compiler's style.
func (n Note) Format(file string) string {
	place, severity := file, "warning"
	if n.Line > 0 {
		place = fmt.Sprintf("%s:%d", file, n.Line)
	}
	if n.Error {
		severity = "error"
	}
	// Text from the file must not break out of a comment, or steer a terminal.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, place+": "+severity+": "+n.Text)
}

// Notes collects the notes of a job or a file.
type Notes []Note

// Warnf names something that differs in Shoal.
func (n *Notes) Warnf(line int, format string, args ...any) {
	*n = append(*n, Note{Line: line, Text: fmt.Sprintf(format, args...)})
}

// Errorf names something that cannot be converted.
func (n *Notes) Errorf(line int, format string, args ...any) {
	*n = append(*n, Note{Line: line, Error: true, Text: fmt.Sprintf(format, args...)})
}

// Failed reports whether any note is an error.
func (n Notes) Failed() bool {
	return slices.ContainsFunc(n, func(note Note) bool { return note.Error })
}

func (n Notes) byLine() Notes {
	return slices.SortedStableFunc(slices.Values(n), func(a, b Note) int { return cmp.Compare(a.Line, b.Line) })
}

// Job is one entry of a file. It is left out of the output if it has Failed.
type Job struct {
	job.Spec
	Notes
	Line int
	// Chained marks a parent or child of another job. Its runs cannot overlap.
	Chained bool

	report *Report
}

// RequireTag narrows the agents that may run the job.
func (j *Job) RequireTag(name, value string) {
	if j.Require == nil {
		j.Require = map[string]string{}
	}
	j.Require[name] = value
}

// NotifyOfFailure adds a notification. A faulty one never stopped the source's job, so it is only left out.
func (j *Job) NotifyOfFailure(line int, n job.Notify) {
	n.On = []string{"failure"}
	trial := job.Spec{Name: "trial", Handler: "trial", Notify: []job.Notify{n}}
	if err := trial.Validate(); err != nil {
		j.Warnf(line, "the notification is left out: %v", err)
		return
	}
	j.Notify = append(j.Notify, n)
}

// Report is the outcome of an import. Its own Notes are those that belong to no one job.
type Report struct {
	Notes
	Jobs []*Job

	// These hold the variables that stand in for withheld secrets.
	variableOf map[namedSecret]string
	variables  map[string]bool
}

// Add starts a job. It begins with the policies that all the sources share unless told
// otherwise: no run is repeated, and no fire is made up.
func (r *Report) Add(line int) *Job {
	j := &Job{Line: line, OnCrash: job.OnCrashSkip, Misfire: job.MisfireSkip, report: r}
	r.Jobs = append(r.Jobs, j)
	return j
}

// Overfull tells a source that it may stop reading, as the file will be refused.
func (r *Report) Overfull() bool { return len(r.Jobs)+len(r.Notes) > maxEntries }

// AllNotes returns the notes of the file and of its jobs, in the order of their lines.
func (r *Report) AllNotes() Notes {
	all := slices.Clone(r.Notes)
	for _, j := range r.Jobs {
		all = append(all, j.Notes...)
	}
	return all.byLine()
}

// HCL renders a job file in which each job follows its notes, as comments that cite file.
func (r *Report) HCL(file string) []byte {
	var out bytes.Buffer
	section := func(notes Notes, body []byte) {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		for _, note := range notes.byLine() {
			out.WriteString("# " + note.Format(file) + "\n")
		}
		out.Write(body)
	}
	section(r.Notes, nil)
	for _, j := range r.Jobs {
		if j.Failed() {
			section(j.Notes, []byte("# This job is left out.\n"))
		} else {
			section(j.Notes, job.Format(j.Spec))
		}
	}
	return out.Bytes()
}
