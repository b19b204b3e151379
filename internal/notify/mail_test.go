package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
)

type letter struct {
	to []string
	*mail.Message
}

// A postOffice speaks SMTP. With a certificate it offers STARTTLS, and takes a login only after that.
type postOffice struct {
	tls     *tls.Config
	letters chan letter
	// tlsFirst does without STARTTLS, silent only greets, and roomy takes mail for the busy.
	tlsFirst, silent, roomy atomic.Bool
	// calls gets a value as each connection begins, and hangUps as it ends.
	calls, hangUps chan bool
}

func openPostOffice(r *rig, secure bool) *postOffice {
	office := &postOffice{letters: make(chan letter, 10), calls: make(chan bool, 100), hangUps: make(chan bool, 100)}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { listener.Close() })
	r.SMTP = SMTP{Addr: listener.Addr().String(), From: "Shoal <shoal@example.com>", roots: x509.NewCertPool()}
	if secure {
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		office.tls = &tls.Config{Certificates: lender.TLS.Certificates}
		r.SMTP.roots.AddCert(lender.Certificate())
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go office.talk(conn)
		}
	}()
	return office
}

func (o *postOffice) talk(conn net.Conn) {
	defer func() { conn.Close(); o.hangUps <- true }()
	if o.silent.Load() {
		fmt.Fprint(conn, "220 ready\r\n")
		_, _ = conn.Read(make([]byte, 1)) // so that the dial is over
		o.calls <- true
		_, _ = io.Copy(io.Discard, conn)
		return
	}
	o.calls <- true
	text, secured := textproto.NewConn(conn), o.tlsFirst.Load()
	if secured {
		text = textproto.NewConn(tls.Server(conn, o.tls))
	}
	var to []string
	for reply := "220 ready"; text.PrintfLine("%s", reply) == nil; {
		line, err := text.ReadLine()
		verb, argument, _ := strings.Cut(line, " ")
		switch reply = "250 ok"; {
		case err != nil:
			return
		case verb == "EHLO" && o.tls != nil && !secured:
			reply = "250-hello\r\n250 STARTTLS"
		case verb == "EHLO":
			reply = "250-hello\r\n250 AUTH NTLM CRAM-MD5 PLAIN"
		case verb == "STARTTLS":
			_ = text.PrintfLine("220 go ahead")
			text, secured = textproto.NewConn(tls.Server(conn, o.tls)), true
			_, _ = text.ReadLine() // the second EHLO
			reply = "250-hello\r\n250 AUTH NTLM CRAM-MD5 PLAIN"
		case verb == "AUTH" && argument == "PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00shoal\x00hunter2")):
			reply = "235 welcome"
		case verb == "AUTH":
			reply = "535 bad login"
		case verb == "RCPT" && strings.Contains(argument, "gone"):
			reply = "550 no such user"
		case verb == "RCPT" && strings.Contains(argument, "busy") && !o.roomy.Load():
			reply = "451 try later"
		case verb == "RCPT":
			to = append(to, argument)
		case verb == "DATA":
			_ = text.PrintfLine("354 go on")
			o.letters <- letter{to, must(mail.ReadMessage(bytes.NewReader(must(text.ReadDotBytes()))))}
		case verb == "QUIT":
			reply = "221 bye"
		}
	}
}

func TestMail(t *testing.T) {
	t.Run("after STARTTLS", func(t *testing.T) { testMail(t, false) })
	t.Run("with TLS first", func(t *testing.T) { testMail(t, true) })
}

func testMail(t *testing.T, tlsFirst bool) {
	r := newRig(t)
	office := openPostOffice(r, true)
	if office.tlsFirst.Store(tlsFirst); tlsFirst {
		_, r.SMTP.tlsPort, _ = r.SMTP.hostPort()
	}
	r.SMTP.User, r.SMTP.PasswordFile = "shoal", r.file("hunter2\r\n")
	r.define("结算", `notify "email" { to = ["Zoë <ops@example.com>", "dev@example.com"] }`)
	record := failure("结算", "one\r\n.\r\nRCPT TO:<x@example.com>\r\ntwo")
	record.Step, record.Number, record.Reason = runs.Before, 2, "no\r\nBcc: x@example.com"
	r.end(record, 0)
	if cause := r.try("", ""); cause != "" {
		t.Fatal(cause)
	}

	got := <-office.letters
	equal(t, fmt.Sprint(got.to), "[TO:<ops@example.com> TO:<dev@example.com>]")
	equal(t, must(new(mime.WordDecoder).DecodeHeader(got.Header.Get("Subject"))), "Shoal: 结算 failed")
	equal(t, must(got.Header.AddressList("To"))[0].Name, "Zoë")
	equal(t, got.Header.Get("Bcc"), "")
	contains(t, got.Header.Get("Content-Type"), "text/plain")
	contains(t, string(must(io.ReadAll(quotedprintable.NewReader(got.Body)))),
		"- before on b, attempt 2: no Bcc: x@example.com\n", "one\n.\nRCPT TO:<x@example.com>\ntwo")
}

func TestMailThatCannotGo(t *testing.T) {
	for name, test := range map[string]struct {
		insecure         bool
		change           func(*rig)
		to, cause        string
		letters, waiting int
	}{
		"no server":        {change: func(r *rig) { r.SMTP = SMTP{} }, cause: "no smtp_addr", waiting: 1},
		"no TLS":           {insecure: true, cause: "STARTTLS", waiting: 1},
		"no TLS, by leave": {insecure: true, change: func(r *rig) { r.SMTP.Plaintext = true }, letters: 1},
		"unknown CA":       {change: func(r *rig) { r.SMTP.roots = x509.NewCertPool() }, cause: "certificate", waiting: 1},
		"wrong password":   {change: func(r *rig) { r.SMTP.User, r.SMTP.PasswordFile = "shoal", r.file("hunter3") }, cause: "535", waiting: 1},
		"empty password":   {change: func(r *rig) { r.SMTP.User, r.SMTP.PasswordFile = "shoal", r.file("") }, cause: "smtp_password_file", waiting: 1},
		"one is gone":      {to: `"gone@example.com", `, cause: "gone@example.com", letters: 1},
		"one is busy":      {to: `"busy@example.com", `, cause: "451", letters: 1, waiting: 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			office := openPostOffice(r, !test.insecure)
			if test.change != nil {
				test.change(r)
			}
			cause := r.try(`notify "email" { to = [`+test.to+`"ops@example.com"] }`, "")
			contains(t, cause, test.cause)
			equal(t, cause == "", test.cause == "")
			lacks(t, r.log.String(), "hunter")
			equal(t, len(office.letters), test.letters)
			equal(t, r.waitingNow(), test.waiting)
			equal(t, len(r.Status().Failures) == 0, test.cause == "")
			for range len(office.calls) {
				office.awaitHangUp(t)
			}
		})
	}
}

func (o *postOffice) awaitHangUp(t *testing.T) {
	t.Helper()
	select {
	case <-o.hangUps:
	case <-time.After(sendTimeout / 2):
		t.Error("a connection is left open")
	}
}

func TestEachRecipientGetsOneMailHoweverLongAnotherIsBusy(t *testing.T) {
	r := newRig(t)
	office := openPostOffice(r, true)
	contains(t, r.try(`notify "email" { to = ["ops@example.com", "busy@example.com", "dev@example.com", "gone@example.com"] }`, ""), "451")
	for _, roomy := range []bool{false, true} {
		equal(t, r.waitingNow(), 1)
		office.roomy.Store(roomy)
		_ = r.deliver(t.Context(), r.due(time.Now().Add(maxBackoff))[0]) // the letters tell
	}
	equal(t, r.waitingNow(), 0)
	var reached []string
	for range len(office.letters) {
		reached = append(reached, (<-office.letters).to...)
	}
	equal(t, fmt.Sprint(reached), "[TO:<ops@example.com> TO:<dev@example.com> TO:<busy@example.com>]")
}

func TestASilentMailServerDoesNotHoldUpAStop(t *testing.T) {
	r := newRig(t)
	office := openPostOffice(r, false)
	office.silent.Store(true)
	ctx, stop := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() { failed <- r.mail(ctx, []string{"ops@example.com"}, &message{}) }()
	<-office.calls
	stop()
	office.awaitHangUp(t)
	equal(t, <-failed != nil, true)
}

func TestSMTPSettings(t *testing.T) {
	const addr, from = "mail.example.com:587", "shoal@example.com"
	for settings, want := range map[SMTP]string{
		{}:                       "<nil>",
		{Addr: addr, From: from}: "<nil>",
		{Addr: "localhost:25", From: from, User: "u", PasswordFile: "p", Plaintext: true}: "<nil>",
		{Addr: addr, From: from, User: "u", PasswordFile: "p", Plaintext: true}:           "in clear",
		{Addr: "mail.example.com", From: from}:                                            "a host and a port",
		{From: from}:                                                                      "a host and a port",
		{Addr: addr}:                                                                      "smtp_from",
		{Addr: addr, From: from + "\r\nBcc: x@example.com"}:                               "smtp_from",
		{Addr: addr, From: from, User: "u"}:                                               "go together",
	} {
		contains(t, fmt.Sprint(settings.Check()), want)
	}
}
