package driver

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/shoaljob/shoal/internal/httpconn"
	"github.com/shoaljob/shoal/job"
)

// transports holds a pool of connections for each TLS set-up in use.
type transports struct {
	mu      sync.Mutex
	byFiles map[job.TLS]*loadedTransport
}

type loadedTransport struct {
	*httpconn.Transport
	// loaded holds the times of the PEM files that it was made from.
	loaded [3]int64
}

// get returns the transport for a TLS set-up, and makes it anew when a certificate has been replaced.
func (t *transports) get(spec *job.TLS) (*httpconn.Transport, error) {
	var files job.TLS
	if spec != nil {
		files = *spec
	}
	times := [...]int64{modified(files.CAFile), modified(files.CertFile), modified(files.KeyFile)}
	t.mu.Lock()
	defer t.mu.Unlock()
	old := t.byFiles[files]
	if old != nil && old.loaded == times {
		return old.Transport, nil
	}
	config, err := loadTLS(files)
	if err != nil {
		return nil, err
	}
	if old != nil {
		old.Close()
	} else if t.byFiles == nil {
		t.byFiles = map[job.TLS]*loadedTransport{}
	}
	t.byFiles[files] = &loadedTransport{loaded: times, Transport: &httpconn.Transport{TLS: config, Proxy: httpproxy.FromEnvironment().ProxyFunc()}}
	return t.byFiles[files].Transport, nil
}

func (t *transports) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, transport := range t.byFiles {
		transport.Close()
	}
}

func modified(path string) int64 {
	if path != "" {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime().UnixNano()
		}
	}
	return 0
}

func loadTLS(files job.TLS) (*tls.Config, error) {
	config := &tls.Config{}
	if files.CAFile != "" {
		data, err := os.ReadFile(files.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", files.CAFile)
		}
	}
	if files.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
