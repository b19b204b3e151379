package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"slices"
	"strconv"

	"github.com/wneessen/go-mail"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
)

// implicitTLSPort is where TLS comes first, rather than after STARTTLS.
const implicitTLSPort = 465

// errSomeRecipients says that a mail has reached only some of its recipients, and never will the rest.
var errSomeRecipients = errors.New("the others have their mail, but a recipient was refused")

// SMTP is the mail server of `notify "email"` blocks.
type SMTP struct {
	// Addr is its host:port. It must offer TLS, with a certificate that the system trusts.
	Addr string
	// From is the sender's address.
	From string
	// User and PasswordFile are for a server that wants a login. The file is read for each mail.
	User, PasswordFile string
	// Plaintext does without TLS, for a relay that has none.
	Plaintext bool

	// Tests have these stand in for the system's certificates, and for a port that takes root.
	roots   *x509.CertPool
	tlsPort int
}

// Check reports what is wrong with the settings. Having none is fine.
func (s *SMTP) Check() error {
	if *s == (SMTP{}) {
		return nil
	}
	host, _, err := s.hostPort()
	if err != nil {
		return err
	}
	if _, err := netmail.ParseAddress(s.From); err != nil {
		return fmt.Errorf("smtp_from must be an e-mail address, not %.64q", s.From)
	}
	if (s.User == "") != (s.PasswordFile == "") {
		return errors.New("smtp_user and smtp_password_file go together; set both")
	}
	if s.Plaintext && s.User != "" && !api.IsLoopback(host) {
		return errors.New("smtp_plaintext would send the password in clear; leave out that, or smtp_user")
	}
	return nil
}

func (s *SMTP) hostPort() (host string, port int, err error) {
	host, digits, _ := net.SplitHostPort(s.Addr)
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || host == "" || number == 0 {
		return "", 0, fmt.Errorf("smtp_addr must be a host and a port, as in mail.example.com:587, not %.64q", s.Addr)
	}
	return host, int(number), nil
}

func (n *Notifier) mailClient(ctx context.Context) (*mail.Client, error) {
	s := &n.SMTP
	if s.Addr == "" {
		return nil, errors.New("the agent has no smtp_addr")
	}
	host, port, err := s.hostPort()
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{ServerName: host, RootCAs: s.roots}
	options := []mail.Option{mail.WithPort(port), mail.WithTLSConfig(secure), mail.WithTimeout(sendTimeout)}
	dial := new(net.Dialer).DialContext
	switch {
	case s.Plaintext:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	case port == cmp.Or(s.tlsPort, implicitTLSPort):
		options, dial = append(options, mail.WithSSL()), (&tls.Dialer{Config: secure}).DialContext
	}
	if s.User != "" {
		password, err := n.Secrets.Read(job.Secret{File: s.PasswordFile})
		if err != nil {
			return nil, fmt.Errorf("smtp_password_file: %w", err)
		}
		// These come first because servers offer others, such as NTLM, that their accounts cannot use.
		// Check and the TLS policy keep them off a network in clear.
		login := mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc)
		options = append(options, login, mail.WithUsername(s.User), mail.WithPassword(password))
	}
	return mail.NewClient(host, append(options, mail.WithDialContextFunc(closingWith(ctx, dial)))...)
}

// closingWith ends each connection with ctx. The library heeds a context only while it dials, and
// leaves the connection open if STARTTLS or the login fails.
func closingWith(ctx context.Context, dial mail.DialContextFunc) mail.DialContextFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
}

// mail sends one mail to all whom it has not reached yet or, if the server refuses any, one to each.
// So a full mailbox keeps the news from nobody else, and nobody hears it again at each try.
func (n *Notifier) mail(ctx context.Context, to []string, m *message) error {
	to = slices.DeleteFunc(slices.Clone(to), func(address string) bool { return slices.Contains(m.reached, address) })
	err := n.mailTo(ctx, to, m)
	if len(to) > 1 && refusalOfRecipient(err) != nil {
		err = n.mailEach(ctx, to, m)
	}
	if refusal := refusalOfRecipient(err); refusal != nil && !refusal.IsTemp() && len(m.reached) > 0 {
		return fmt.Errorf("%w: %w", errSomeRecipients, err)
	}
	return err
}

// mailEach returns a refusal for good only if no recipient is worth another try.
func (n *Notifier) mailEach(ctx context.Context, to []string, m *message) error {
	var forNow, forGood error
	for _, address := range to {
		err := n.mailTo(ctx, []string{address}, m)
		switch refusal := refusalOfRecipient(err); {
		case err == nil:
			m.reached = append(m.reached, address)
		case refusal == nil:
			return err
		case refusal.IsTemp():
			forNow = err
		default:
			forGood = err
		}
	}
	return cmp.Or(forNow, forGood)
}

func refusalOfRecipient(err error) *mail.SendError {
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.Reason == mail.ErrSMTPRcptTo {
		return refusal
	}
	return nil
}

func (n *Notifier) mailTo(ctx context.Context, to []string, m *message) error {
	client, err := n.mailClient(ctx)
	if err != nil {
		return err
	}
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(n.SMTP.From), letter.To(to...)); err != nil {
		return err
	}
	letter.Subject(m.Title)
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // so that nobody's absence note answers it
	letter.SetBodyString(mail.TypeTextPlain, m.withOutput(maxText, verbatim)+"\n")
	if err := client.DialAndSendWithContext(ctx, letter); err != nil && !letter.IsDelivered() {
		return err
	}
	return nil
}
