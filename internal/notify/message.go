package notify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shoaljob/shoal/internal/alert"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

// What the text of a message shows at most, in bytes.
const (
	maxReason = 200
	maxParts  = 120
)

// message is one notice as its receiver gets it. Its JSON form is the body of a webhook.
type message struct {
	// ID is the same if the message is sent again.
	ID       string    `json:"id"`
	Event    string    `json:"event"`
	Job      string    `json:"job"`
	FireTime time.Time `json:"fire_time"`
	Title    string    `json:"title"`
	Text     string    `json:"text"`

	Shards []int    `json:"shards"`
	Hooks  []string `json:"hooks"`
	Runs   []run    `json:"runs"`
	// Unfinished says that other runs of the fire had not ended.
	Unfinished bool     `json:"unfinished"`
	HeldBack   uint64   `json:"held_back"`
	Commands   []string `json:"commands"`

	// reached lists those of a mail's recipients who have it, while others do not.
	reached []string
}

type run struct {
	ID       string `json:"run_id"`
	Node     string `json:"node"`
	Attempt  int    `json:"attempt"`
	Outcome  string `json:"outcome"`
	ExitCode int    `json:"exit_code"`
	Reason   string `json:"reason"`
	Output   string `json:"output"`
}

var verbs = map[string]string{
	"failure": "failed", "timeout": "timed out", "missed": "missed a fire", "overlong": "is running too long", "recovery": "has recovered",
}

func newMessage(name string, block *job.Notify, kind alert.Kind, topic *alert.Topic, ended bool) *message {
	notice := topic.Waiting
	m := &message{
		Event: kind.String(), Job: name, FireTime: time.UnixMilli(notice.Fire.Time).UTC(),
		Shards: []int{}, Hooks: []string{}, Runs: []run{},
		Unfinished: kind == alert.Failure && !ended, HeldBack: topic.Raised - topic.Told - 1,
	}
	m.ID = fmt.Sprintf("%s:%d.%d:%s", name, notice.Fire.Time, notice.Fire.Order, kind)
	if kind == alert.Failure && notice.TimedOut && slices.Contains(block.On, "timeout") {
		m.Event = "timeout"
	}
	m.Title = fmt.Sprintf("Shoal: %s %s", name, verbs[m.Event])
	m.Commands = commands(kind, &notice.Runs[0])

	lines := []string{m.Title, "Fire: " + m.FireTime.Format(time.RFC3339)}
	if kind != alert.Recovery {
		lines = append(lines, m.describeRuns(notice)...)
	}
	if m.Unfinished {
		lines = append(lines, "Other runs of this fire have not ended yet.")
	}
	if m.HeldBack > 0 {
		lines = append(lines, fmt.Sprintf("Held back: %d more like this, about earlier fires.", m.HeldBack))
	}
	for _, command := range m.Commands {
		lines = append(lines, "Next: "+command)
	}
	m.Text = strings.Join(lines, "\n")
	return m
}

func commands(kind alert.Kind, first *runs.Record) []string {
	switch kind {
	case alert.Failure:
		return []string{"shoal jobs logs " + first.ID(), "shoal jobs trigger -failed " + first.Job}
	case alert.Overlong:
		return []string{"shoal jobs logs -f " + first.ID(), "shoal jobs cancel " + first.ID()}
	case alert.Missed:
		return []string{"shoal jobs status " + first.Job, "shoal jobs history -outcome skipped " + first.Job}
	default:
		return []string{"shoal jobs history " + first.Job}
	}
}

// describeRuns fills in the parts and the runs, and returns them as lines of text.
func (m *message) describeRuns(notice *alert.Notice) []string {
	hooks, shards := notice.Parts.List()
	for _, hook := range hooks {
		m.Hooks = append(m.Hooks, hook.String())
	}
	m.Shards = append(m.Shards, shards...)
	lines := []string{fmt.Sprintf("Shards: %s", head(strings.Join(slices.Concat(m.Hooks, ranges(shards)), ", "), maxParts))}
	for i := range notice.Runs {
		r := &notice.Runs[i]
		reason := reasonOf(r)
		m.Runs = append(m.Runs, run{
			ID: r.ID(), Node: r.Node, Attempt: r.Number, Outcome: r.Outcome.String(),
			ExitCode: r.ExitCode, Reason: reason, Output: r.Output,
		})
		lines = append(lines, fmt.Sprintf("- %s: %s", placeOf(r), head(strings.Join(strings.Fields(printable(reason)), " "), maxReason)))
	}
	if more := len(hooks) + len(shards) - len(notice.Runs); more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return lines
}

func placeOf(r *runs.Record) string {
	place := "shard " + strconv.Itoa(r.Shard)
	if r.Step != runs.Main {
		place = r.Step.String()
	}
	if r.Node != "" {
		place += " on " + r.Node
	}
	if r.Number > 1 {
		place += fmt.Sprint(", attempt ", r.Number)
	}
	return place
}

func reasonOf(r *runs.Record) string {
	switch {
	case r.Outcome == runs.None && !r.Missed:
		return fmt.Sprint("still running after ", (time.Duration(r.Ended-r.Started) * time.Millisecond).Round(100*time.Millisecond))
	case r.Missed && r.Through > r.Fire.Time:
		return fmt.Sprintf("%s, as was every fire up to %s", r.Reason, time.UnixMilli(r.Through).UTC().Format(time.RFC3339))
	default:
		return r.Reason
	}
}

// ranges writes sorted numbers as in 0, 4-7.
func ranges(numbers []int) (list []string) {
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if i == first {
			list = append(list, strconv.Itoa(numbers[i]))
		} else {
			list = append(list, fmt.Sprintf("%d-%d", numbers[first], numbers[i]))
		}
	}
	return list
}

// withOutput returns the text, and as much of the end of a run's output as the limit has room for.
// defuse keeps a service from acting on what they say.
func (m *message) withOutput(limit int, defuse func(string) string) string {
	text := head(defuse(m.Text), limit)
	for _, r := range m.Runs {
		if output := strings.TrimSpace(printable(r.Output)); output != "" {
			label := "\n\nEnd of the output of " + r.ID + ":\n"
			if room := limit - len(text) - len(label); room > 0 {
				output = defuse(output)
				text += label + strings.ToValidUTF8(output[max(0, len(output)-room):], "")
			}
			break
		}
	}
	return text
}

func verbatim(text string) string { return text }

// printable drops what would steer a terminal, and mends what is not UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func head(text string, limit int) string {
	const more = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(more))], "") + more
}
