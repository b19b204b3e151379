package peer

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

// A stream starts as an HTTP upgrade at streamPath + version. The caller then
// writes frames, each a big-endian length and a message, and the callee writes
// only heartbeats.
const (
	streamPath     = "/stream/"
	upgradeHeaders = "Connection: Upgrade\r\nUpgrade: shoal\r\n\r\n"
	headerBytes    = 8
)

// errVersion means that a peer speaks another version of the protocol.
var errVersion = errors.New("the protocol versions differ: run the same release of Shoal on both agents")

// isRefusal tells a peer that will not talk from one that is not there.
func isRefusal(err error) bool {
	return errors.Is(err, errVersion) || errors.Is(err, clusterkey.ErrWrongKey)
}

// A stream is the sending end of a connection.
type stream struct {
	conn *tls.Conn
	pool *http.Transport // stands for the state of the ring when it was opened
	ctx  context.Context // ends with the connection, and says why
}

func (t *Transport[M]) openStream(addr string) (*stream, error) {
	raw, err := t.dial(t.ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(t.ctx)
	context.AfterFunc(ctx, func() { raw.Close() })
	conn := tls.Client(raw, t.config.Ring.ClientTLS())
	if err := upgrade(conn, t.config.Version); err != nil {
		end(err)
		return nil, err
	}
	t.running.Go(func() {
		_, err := io.Copy(io.Discard, patientReader{conn, deadAfter})
		if err == nil {
			err = io.EOF
		}
		end(fmt.Errorf("the connection was lost: %w", err))
	})
	return &stream{conn: conn, ctx: ctx}, nil
}

func upgrade(conn net.Conn, version int) error {
	if err := conn.SetDeadline(time.Now().Add(deadAfter)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(conn, "GET %s%d HTTP/1.1\r\nHost: shoal\r\n%s", streamPath, version, upgradeHeaders); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		// In TLS 1.3 a client learns only now that its certificate was refused.
		if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
			return fmt.Errorf("%w (%w)", clusterkey.ErrWrongKey, err)
		}
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusSwitchingProtocols:
		return conn.SetDeadline(time.Time{})
	case http.StatusUpgradeRequired:
		theirs, _ := io.ReadAll(io.LimitReader(reply.Body, 16))
		return fmt.Errorf("%w (ours is %d, the peer's %s)", errVersion, version, strings.TrimSpace(string(theirs)))
	default:
		return fmt.Errorf("the peer answered %s", reply.Status)
	}
}

func (s *stream) err() error { return context.Cause(s.ctx) }

func (s *stream) write(frames []byte) error {
	_, err := s.conn.Write(frames)
	if err != nil && s.err() != nil {
		return s.err()
	}
	return err
}

// finish lets the peer read what is in flight, and waits for it to hang up.
func (s *stream) finish() {
	if s.err() == nil && s.conn.CloseWrite() != nil {
		s.conn.NetConn().Close()
	}
	<-s.ctx.Done()
}

// A patientReader fails only when nothing at all arrives for a time.
type patientReader struct {
	conn     net.Conn
	patience time.Duration
}

func (r patientReader) Read(p []byte) (int, error) {
	// If the connection has closed, Read says so, after what it has buffered.
	_ = r.conn.SetReadDeadline(time.Now().Add(r.patience))
	return r.conn.Read(p)
}
