package peer

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

func (t *Transport[M]) serveStream(w http.ResponseWriter, r *http.Request) {
	if version := strconv.Itoa(t.config.Version); r.PathValue("version") != version {
		http.Error(w, version, http.StatusUpgradeRequired)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, hangUp := context.WithCancel(t.ctx)
	defer hangUp()
	// Closing the TLS layer would first try to write to a peer that may be gone.
	context.AfterFunc(ctx, func() { conn.(*tls.Conn).NetConn().Close() })
	if _, err = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\n"+upgradeHeaders); err == nil {
		go beat(ctx, conn)
		err = t.receive(bufio.NewReader(patientReader{conn, 2 * idleAfter}), r.TLS)
	}
	t.config.Logger.Debug("a stream ended", "peer", r.RemoteAddr, "cause", err)
}

// beat shows the sender that we are there, however slowly we read.
func beat(ctx context.Context, conn net.Conn) {
	for {
		select {
		case <-time.After(heartbeatEvery):
			if _, err := conn.Write([]byte{0}); err != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (t *Transport[M]) receive(frames io.Reader, sender *tls.ConnectionState) error {
	header := make([]byte, headerBytes)
	for t.ctx.Err() == nil {
		if _, err := io.ReadFull(frames, header); err != nil {
			return err
		}
		if !t.config.Ring.Trusts(sender) {
			return clusterkey.ErrWrongKey
		}
		size := binary.BigEndian.Uint64(header)
		if size > maxMessageBytes {
			return fmt.Errorf("a message of %d bytes is over the limit", size)
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(frames, body); err != nil {
			return err
		}
		if m, err := t.config.Decode(body); err != nil {
			t.config.Logger.Error("dropped a message that cannot be decoded", "error", err)
		} else {
			t.config.Deliver(m)
		}
	}
	return t.ctx.Err()
}
