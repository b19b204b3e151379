package driver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/shoaljob/shoal/job"
)

const (
	// maxFetchBytes bounds what one fetch may give, since a batch is held in memory.
	maxFetchBytes = 64 << 20
	processStep   = "process"
)

// An item is one line of JSON, without its end.
type item = []byte

// runDataflow drives commands or endpoints with the engine that Go handlers use.
func (a *attempt) runDataflow(ctx context.Context, spec *job.Dataflow, run *job.Run) (int, error) {
	fetch := func(ctx context.Context, run *job.Run, after string, limit int) ([]item, error) {
		return a.fetch(ctx, &spec.Fetch, step{name: "fetch", run: run, after: after, batch: limit})
	}
	pool := workerPool{attempt: a, spec: spec.Process.Exec}
	process, chunk := pool.process, 0
	if endpoint := spec.Process.HTTP; endpoint != nil {
		chunk = spec.Chunk
		process = func(ctx context.Context, run *job.Run, items []item) error { return a.post(ctx, endpoint, run, items) }
	}
	var engine job.Handler = job.Throughput[item]{
		Fetch: fetch, ProcessChunk: process, Checkpoint: checkpointOf,
		Stream: spec.Stream, Batch: spec.Batch, Workers: spec.Workers, Chunk: chunk,
	}
	if spec.Ordered {
		// A command must not see an item until the one before it has succeeded.
		engine = job.Ordered[item]{
			Fetch: fetch, ProcessChunk: process, Checkpoint: checkpointOf,
			Stream: spec.Stream, Batch: spec.Batch, Chunk: max(chunk, 1),
		}
	}
	err := engine.Handle(ctx, run)
	if closeErr := pool.close(); closeErr != nil && (err == nil || errors.Is(err, job.ErrYield)) {
		err = closeErr
	}
	return noExitCode, err
}

func (a *attempt) fetch(ctx context.Context, action *job.Action, s step) (items []item, err error) {
	if action.HTTP != nil {
		response, err := a.request(ctx, action.HTTP, s)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return a.readItems(response.Body)
	}
	p, err := a.startProcess(ctx, action.Exec, s, func(p *process) {
		p.feed(action.Exec.Stdin)
		p.captureOutput(stderr)
		lines := p.output(stdout)
		p.serve(func() (err error) {
			items, err = a.readItems(lines)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	_, err = p.wait()
	return items, err
}

func (a *attempt) readItems(from io.Reader) ([]item, error) {
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(from, maxFetchBytes+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxFetchBytes {
		return nil, fmt.Errorf("more than %d MB at once; give at most a batch of items, and stream", maxFetchBytes>>20)
	}
	var items []item
	number := 0
	for line := range bytes.Lines(data.Bytes()) {
		number++
		if line = trimLine(line); len(line) == 0 {
			continue
		}
		if !json.Valid(line) {
			return nil, fmt.Errorf("line %d is not JSON: %s", number, line)
		}
		items = append(items, line)
	}
	return items, nil
}

func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
}

// checkpointOf returns an item's "checkpoint" member: the text of a string, or else its JSON.
func checkpointOf(it item) string {
	var members map[string]json.RawMessage
	if !bytes.Contains(it, []byte(`"checkpoint"`)) || json.Unmarshal(it, &members) != nil {
		return ""
	}
	var text string
	if value := members["checkpoint"]; json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func joinLines(items []item) []byte { return append(bytes.Join(items, []byte("\n")), '\n') }

// post sends items to an endpoint. An empty response says that all of them succeeded.
func (a *attempt) post(ctx context.Context, endpoint *job.HTTP, run *job.Run, items []item) error {
	spec := *endpoint
	spec.Body = string(joinLines(items))
	if spec.Method == http.MethodGet { // a stored spec may still say so
		spec.Method = http.MethodPost
	}
	response, err := a.request(ctx, &spec, step{name: processStep, run: run})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answers := bufio.NewScanner(response.Body)
	failed, answered, err := readAnswers(answers, len(items))
	if answered == 0 && errors.Is(err, errNoAnswer) {
		return nil
	}
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // to reach its end, and so reuse the connection
	return chunkError(failed, answered, len(items), err)
}

var errNoAnswer = errors.New("no answer")

// readAnswers reads one answer for each of count items, until the answers end or make no sense.
func readAnswers(answers *bufio.Scanner, count int) (failed job.ItemErrors, answered int, err error) {
	for answered < count && answers.Scan() {
		line := trimLine(answers.Bytes())
		switch string(line) {
		case "":
			continue
		case `{"ok":true}`, `{"ok": true}`:
		default:
			var answer struct {
				OK    bool
				Error string
			}
			if json.Unmarshal(line, &answer) != nil || !answer.OK && answer.Error == "" {
				return failed, answered, fmt.Errorf(`an answer must be {"ok": true} or {"error": "why"}, not: %s`, line)
			}
			if answer.Error != "" {
				failed = withFailure(failed, answered, errors.New(answer.Error))
			}
		}
		answered++
	}
	if answered < count {
		if err = answers.Err(); err == nil {
			err = errNoAnswer
		}
	}
	return failed, answered, err
}

func withFailure(failed job.ItemErrors, index int, err error) job.ItemErrors {
	if failed == nil {
		failed = job.ItemErrors{}
	}
	failed[index] = err
	return failed
}

// chunkError blames the items that got no answer on err, and returns all failures, or nil.
func chunkError(failed job.ItemErrors, answered, count int, err error) error {
	for i := answered; i < count; i++ {
		failed = withFailure(failed, i, err)
	}
	if failed == nil {
		return nil
	}
	return failed
}
