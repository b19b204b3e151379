package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/engine"
	"github.com/shoaljob/shoal/internal/metrics"
	"github.com/shoaljob/shoal/internal/notify"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/seam"
	"github.com/shoaljob/shoal/internal/secret"
	"github.com/shoaljob/shoal/internal/store"
)

// Agent is a running member of a cluster.
type Agent struct {
	config Config
	log    hclog.InterceptLogger

	keys      *clusterkey.Ring
	keySource string
	store     *store.Store
	output    *output.Store
	links     *links
	front     *front
	metrics   *metrics.Metrics
	notifier  *notify.Notifier
	// engine is replaced when the agent finds its cluster.
	engine atomic.Pointer[engine.Engine]
	// identity belongs to Start, and then to the goroutine that watches the cluster.
	identity store.Identity
	seeds    seeds
	seeded   atomic.Pointer[seedAnswer]
	tagsMu   sync.Mutex

	// seated tells the copier of history that the agent has become a voter.
	seated chan struct{}

	// closers undo Start, last first.
	closers []func() error
	// running ends the background tasks.
	running context.Context
	halt    context.CancelFunc
	tasks   sync.WaitGroup

	stop *stopping
}

// Start runs an agent until Shutdown. It returns once the agent listens and, if told to Join, has
// reached a peer.
func Start(config Config) (*Agent, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	a := &Agent{config: config, log: config.Logger, seated: make(chan struct{}, 1), stop: newStopping()}
	a.running, a.halt = context.WithCancel(context.Background())
	for _, step := range []func() error{a.loadJobs, a.openData, a.listen, a.resume, a.servePeers, a.join} {
		if err := step(); err != nil {
			_ = a.close() // the first error is the one that helps
			return nil, err
		}
	}
	a.tasks.Go(a.watchCluster)
	a.tasks.Go(a.applySeeds)
	a.tasks.Go(a.backfillHistory)
	if host := config.host(); host != nil {
		host.OnCrash(a.crash) // and a test's failures must page nobody
	} else {
		a.tasks.Go(func() { a.notifier.Run(a.running) })
	}
	a.front.serve()
	return a, nil
}

func (a *Agent) onClose(closer func() error) { a.closers = append(a.closers, closer) }

func (a *Agent) close() (err error) {
	a.halt()
	a.tasks.Wait()
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (a *Agent) openData() (err error) {
	c := &a.config
	key, source, err := clusterkey.LoadOrCreate(c.KeyFile)
	if err != nil {
		return err
	}
	if c.DataDir, err = c.chooseDataDir(); err != nil {
		return err
	}
	if c.Dev {
		a.onClose(func() error { return os.RemoveAll(c.DataDir) })
	}
	if a.store, a.identity, err = store.Open(c.DataDir); err != nil {
		return err
	}
	a.onClose(a.store.Close)

	if c.Node, err = nameOrHost(cmp.Or(c.Node, a.identity.Node)); err != nil {
		return err
	}
	if a.identity.Node != "" && a.identity.Node != c.Node {
		return fmt.Errorf("the data directory %s belongs to the agent %q; use that name, or another directory", c.DataDir, a.identity.Node)
	}
	if a.keys, err = clusterkey.OpenRing(c.DataDir, key); err != nil {
		return err
	}
	a.keySource = source
	a.output, err = output.Open(output.Config{Dir: filepath.Join(c.DataDir, "output"), MaxAge: c.Output.Age, MaxBytes: c.Output.Bytes})
	if err == nil {
		a.onClose(a.output.Close)
	}
	return err
}

func (a *Agent) secrets() secret.Reader { return secret.Reader{Keys: a.keys, KeyFile: a.keySource} }

// listen takes all three ports before anything is founded or joined.
func (a *Agent) listen() (err error) {
	if a.links, err = openLinks(&a.config, a.keys, a.role(), &a.engine); err != nil {
		return err
	}
	a.onClose(a.links.close)
	a.metrics, a.notifier = metrics.New(measured{a}), a.newNotifier()
	if a.front, err = openFront(a); err != nil {
		return err
	}
	a.onClose(func() error {
		a.front.close()
		if e := a.engine.Load(); e != nil {
			return e.Close()
		}
		return nil
	})
	return nil
}

// servePeers comes after resume, since every answer needs the engine.
func (a *Agent) servePeers() error {
	a.links.peers.Handle("/", a.front.server.PeerHandler())
	a.links.peers.Handle(historyPath, http.HandlerFunc(a.serveHistory))
	return nil
}

// Reload takes up the Tags, Jobs, JobPaths and certificate files of a new config, and ignores
// the rest. If any of them is wrong, nothing changes.
func (a *Agent) Reload(config Config) error {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return err
	}
	if (config.TLSCertFile == "") != (a.config.TLSCertFile == "") {
		return errors.New("a reload can replace the certificate, but it takes a restart to add or remove tls_cert_file")
	}
	config.Strategies = a.config.Strategies
	specs, err := loadSeeds(&config)
	if err != nil {
		return err
	}
	if err := a.front.loadCertificate(&config); err != nil {
		return err
	}
	a.seeds.offer(specs)
	_, err = a.editTags(func(map[string]string) map[string]string { return config.Tags })
	return err
}

// Client returns a client of this agent's API, with full access.
func (a *Agent) Client() (*api.Client, error) {
	config := api.Config{Addr: a.front.dialAddr(), Token: a.keys.Primary().Encode()}
	*seam.Of(&config) = a.config.host()
	return api.NewClient(config)
}

// Addr is the address that other agents join.
func (a *Agent) Addr() string { return a.links.gossip.Self().Addr }

// Info describes the agent, as `shoal info` does.
func (a *Agent) Info() api.Info { return backend{a}.Info() }
