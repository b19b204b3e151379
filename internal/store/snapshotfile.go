package store

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/shoaljob/shoal/internal/state"
)

const (
	snapshotHeader = "shoal snapshot, format %d\n"
	// maxSnapshotBytes is well over what the most shards take, each with a full checkpoint.
	maxSnapshotBytes = 8 << 30
)

// WriteSnapshot writes a state as an operator's backup: one line of text, then gzip.
func WriteSnapshot(w io.Writer, snapshot *state.State) error {
	encoded, err := snapshot.MarshalMsg(nil)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, snapshotHeader, Format); err != nil {
		return err
	}
	zipper := gzip.NewWriter(w)
	_, err = zipper.Write(encoded)
	return errors.Join(err, zipper.Close())
}

// ReadSnapshot is the reverse of WriteSnapshot.
func ReadSnapshot(r io.Reader) (*state.State, error) {
	buffered := bufio.NewReader(r)
	line, _ := buffered.ReadSlice('\n')
	var format int
	if _, err := fmt.Sscanf(string(line), snapshotHeader, &format); err != nil {
		return nil, errors.New("this is not a snapshot that `shoal snapshot save` wrote")
	}
	if format > Format {
		return nil, fmt.Errorf("the snapshot has format %d, and this version of Shoal reads up to %d; upgrade it", format, Format)
	}
	snapshot, err := unzipSnapshot(buffered)
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	return snapshot, nil
}

func unzipSnapshot(r io.Reader) (*state.State, error) {
	unzipper, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	encoded, err := io.ReadAll(io.LimitReader(unzipper, maxSnapshotBytes))
	if err != nil {
		return nil, err
	}
	snapshot := new(state.State)
	if _, err := snapshot.UnmarshalMsg(encoded); err != nil {
		return nil, err
	}
	// Whatever is restored enters the log, where a malformed job would stop every agent.
	if slices.Contains(snapshot.Members, nil) || slices.ContainsFunc(snapshot.Jobs, func(j *state.Job) bool {
		return j == nil || j.Control == nil || j.Active() == nil || slices.Contains(j.Former, nil) ||
			len(j.Shards) != state.Width(j.Spec())
	}) {
		return nil, errors.New("a job is incomplete")
	}
	return snapshot, nil
}
