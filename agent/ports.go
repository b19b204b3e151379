package agent

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/shoaljob/shoal/gossip"
)

// portTries bounds the search for two free ports in a row.
const portTries = 20

// startGossip starts gossip on Bind, and listens for peers on the port after it.
func (c *Config) startGossip(config gossip.Config) (node *gossip.Node, peers net.Listener, err error) {
	host, portText, _ := net.SplitHostPort(c.Bind)
	port, err := strconv.ParseUint(portText, 10, 16)
	switch {
	case err != nil || port == 65535:
		return nil, nil, fmt.Errorf("-bind needs a port up to 65534, or 0 for any, not %q", portText)
	case c.host() != nil:
		if config.Transport, err = c.host().Gossip(int(port)); err != nil {
			return nil, nil, err
		}
	case port == 0:
		return c.startGossipOnFreePorts(config, host)
	}
	if node, err = gossip.Start(config); err != nil {
		return nil, nil, err
	}
	peers, err = c.listen(net.JoinHostPort(host, fmt.Sprint(port+1)), "-bind, which also takes the port after its own")
	if err != nil {
		return nil, nil, errors.Join(err, node.Shutdown())
	}
	return node, peers, nil
}

// startGossipOnFreePorts lets the system choose the peers' port, and tries the one before it.
func (c *Config) startGossipOnFreePorts(config gossip.Config, host string) (*gossip.Node, net.Listener, error) {
	for try := 1; ; try++ {
		peers, err := c.listen(net.JoinHostPort(host, "0"), "-bind")
		if err != nil {
			return nil, nil, err
		}
		config.Bind = net.JoinHostPort(host, strconv.Itoa(peers.Addr().(*net.TCPAddr).Port-1))
		node, err := gossip.Start(config)
		if err == nil {
			return node, peers, nil
		}
		if peers.Close(); !errors.Is(err, gossip.ErrPortTaken) || try == portTries {
			return nil, nil, err
		}
	}
}

func (c *Config) listen(addr, flag string) (net.Listener, error) {
	if c.host() != nil {
		_, port, _ := net.SplitHostPort(addr)
		number, _ := strconv.Atoi(port)
		return c.host().Listen(number)
	}
	listener, err := net.Listen("tcp", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on %s: the port is taken: stop what is using it, or choose another with %s", addr, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}
