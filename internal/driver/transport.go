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

// httpClients holds a pool of connections for each TLS set-up in use.
type httpClients struct {
	mu    sync.Mutex
	pools map[job.TLS]*connectionPool
}

type connectionPool struct {
	*httpconn.Transport
	// loaded holds the times of the PEM files that the pool was made from.
	loaded [3]int64
}

// pool returns the pool for a TLS set-up, and makes it anew when a certificate has been replaced.
func (c *httpClients) pool(spec *job.TLS) (*httpconn.Transport, error) {
	var files job.TLS
	if spec != nil {
		files = *spec
	}
	times := [...]int64{modified(files.CAFile), modified(files.CertFile), modified(files.KeyFile)}
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.pools[files]
	if old != nil && old.loaded == times {
		return old.Transport, nil
	}
	config, err := loadTLS(files)
	if err != nil {
		return nil, err
	}
	if old != nil {
		old.Close()
	} else if c.pools == nil {
		c.pools = map[job.TLS]*connectionPool{}
	}
	c.pools[files] = &connectionPool{loaded: times, Transport: &httpconn.Transport{TLS: config, Proxy: httpproxy.FromEnvironment().ProxyFunc()}}
	return c.pools[files].Transport, nil
}

func (c *httpClients) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pool := range c.pools {
		pool.Close()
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
