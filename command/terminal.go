package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
)

// terminal is where a command reads and prints. Job names, parameters and output are other
// people's text, so its methods show control characters instead of obeying them.
type terminal struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// stdoutIsScreen and stderrIsScreen say whether a person is watching.
	stdoutIsScreen, stderrIsScreen bool
	inProgress                     bool
	// writeErr is the first failure to write to stdout.
	writeErr error
}

func newTerminal(stdin, stdout, stderr *os.File) *terminal {
	return &terminal{
		stdin: stdin, stdout: stdout, stderr: stderr,
		stdoutIsScreen: isatty.IsTerminal(stdout.Fd()), stderrIsScreen: isatty.IsTerminal(stderr.Fd()),
	}
}

// standardStream stands for stdin or stdout where a file is expected.
const standardStream = "-"

// open opens a file, or stdin.
func (t *terminal) open(path string) (io.ReadCloser, error) {
	if path == standardStream {
		return io.NopCloser(t.stdin), nil
	}
	return os.Open(path)
}

// interruptible is a reader that stops waiting once ctx ends, as a read of stdin would not.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	own, done := make([]byte, len(p)), make(chan error, 1) // an abandoned read must not write to p
	go func() {
		var err error
		n, err = r.reader.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, own[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

// printf prints a line of a command's result.
func (t *terminal) printf(format string, args ...any) {
	t.write(safe(fmt.Sprintf(format, args...)) + "\n")
}

// data prints text that a pipe or a file must get unchanged.
func (t *terminal) data(text string) {
	if t.stdoutIsScreen {
		text = safe(text)
	}
	t.write(text)
}

func (t *terminal) write(text string) {
	t.endProgress()
	if _, err := io.WriteString(t.stdout, text); t.writeErr == nil {
		t.writeErr = err
	}
}

// notef prints a line that is no part of the result.
func (t *terminal) notef(format string, args ...any) {
	t.endProgress()
	fmt.Fprintln(t.stderr, safe(fmt.Sprintf(format, args...)))
}

// fail prints an error. Only one about job files has several lines.
func (t *terminal) fail(err error) {
	for line := range strings.Lines(err.Error()) {
		t.notef("Error: %s", strings.TrimSuffix(line, "\n"))
	}
}

const clearLine = "\r\x1b[K"

// progress shows, to a person, a line that the next output replaces.
func (t *terminal) progress(format string, args ...any) {
	if t.stderrIsScreen {
		fmt.Fprint(t.stderr, clearLine+clip(fmt.Sprintf(format, args...), helpWidth-1))
		t.inProgress = true
	}
}

func (t *terminal) endProgress() {
	if t.inProgress {
		fmt.Fprint(t.stderr, clearLine)
		t.inProgress = false
	}
}

// safe spells out the characters that would move the cursor, reorder text or command a terminal.
func safe(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", " ")

func oneLine(text string) string { return lineBreaks.Replace(safe(text)) }

// clip shortens text to one line of at most width characters.
func clip(text string, width int) string {
	runes := []rune(oneLine(text))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}
