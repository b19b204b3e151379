package gossip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/memberlist"
)

const lookupTimeout = 5 * time.Second

// ErrPortTaken means that another process listens on the gossip address.
var ErrPortTaken = errors.New("the port is taken: stop what is using it, or choose another with -bind")

// listen opens the configured transport, and settles our address.
func (n *Node) listen(logger *log.Logger) (transport memberlist.Transport, err error) {
	transport, advertise := n.config.Transport, netip.AddrPort{}
	if transport == nil {
		if transport, err = n.listenOnBind(logger); err != nil {
			return nil, fmt.Errorf("cannot listen for gossip on %s: %w", n.config.Bind, err)
		}
		advertise, err = n.configuredAdvertise()
	}
	if err == nil {
		n.addr, err = finalAddr(transport, advertise)
	}
	if err != nil {
		_ = transport.Shutdown()
		return nil, fmt.Errorf("no address to give other agents: %w; set one with -advertise", err)
	}
	return transport, nil
}

func (n *Node) listenOnBind(logger *log.Logger) (memberlist.Transport, error) {
	addrs, err := n.resolve(n.config.Bind, DefaultPort)
	if err != nil {
		return nil, err
	}
	ip := addrs[0].Addr()
	if ip.IsUnspecified() {
		ip = netip.IPv4Unspecified() // the only wildcard that memberlist knows; it covers IPv6 too
	}
	transport, err := memberlist.NewNetTransport(&memberlist.NetTransportConfig{
		BindAddrs: []string{ip.String()}, BindPort: int(addrs[0].Port()), Logger: logger,
	})
	if mentions(err, syscall.EADDRINUSE) {
		return nil, ErrPortTaken
	} else if err != nil {
		return nil, err
	}
	n.bound = netip.AddrPortFrom(ip, uint16(transport.GetAutoBindPort()))
	return transport, nil
}

func (n *Node) configuredAdvertise() (netip.AddrPort, error) {
	if n.config.Advertise == "" {
		return netip.AddrPort{}, nil
	}
	addrs, err := n.resolve(n.config.Advertise, n.bound.Port())
	if err != nil {
		return netip.AddrPort{}, err
	}
	return addrs[0], nil
}

func finalAddr(transport memberlist.Transport, wanted netip.AddrPort) (netip.AddrPort, error) {
	host := ""
	if wanted.IsValid() {
		host = wanted.Addr().String()
	}
	rawIP, port, err := transport.FinalAdvertiseAddr(host, int(wanted.Port()))
	ip, _ := netip.AddrFromSlice(rawIP)
	addr := netip.AddrPortFrom(ip.Unmap(), uint16(port))
	if err == nil && (addr.Addr().IsUnspecified() || port == 0 || port == math.MaxUint16) {
		err = fmt.Errorf("they could not dial %s and the port after it", addr)
	}
	return addr, err
}

// CheckJoin reports what can be told to be wrong, without a look-up, with an
// agent at the address own joining the one at target.
func CheckJoin(own, target string) error {
	host, _, err := splitAddress(target, DefaultPort)
	if err == nil {
		ownHost, _, _ := splitAddress(own, DefaultPort) // which is for Start to refuse
		ownIP, _ := netip.ParseAddr(ownHost)
		ip, _ := netip.ParseAddr(host)
		err = checkReach(ownIP, ip)
	}
	if err != nil {
		return fmt.Errorf("cannot join %s: %w", target, err)
	}
	return nil
}

// checkReach refuses a join that would succeed, and leave the cluster with an
// address that means a different machine to each member.
func checkReach(own, target netip.Addr) error {
	if own.IsLoopback() && target.IsValid() && !target.IsLoopback() && !target.IsUnspecified() {
		return errLoopback
	}
	return nil
}

// splitAddress reads "host" or "host:port". An empty host means every interface.
func splitAddress(address string, defaultPort uint16) (string, uint16, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		host, portText = strings.Trim(address, "[]"), strconv.Itoa(int(defaultPort))
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	_, notIP := netip.ParseAddr(host)
	if err != nil || address == "" || notIP != nil && strings.ContainsAny(host, ":/, \t") {
		return "", 0, fmt.Errorf("%q is not one host or host:port", address)
	}
	return cmp.Or(host, "0.0.0.0"), uint16(port), nil
}

// resolve returns at least one address for "host" or "host:port", IPv4 first.
func (n *Node) resolve(address string, defaultPort uint16) ([]netip.AddrPort, error) {
	host, port, err := splitAddress(address, defaultPort)
	if err != nil {
		return nil, err
	}
	hosts := []string{host}
	if _, err := netip.ParseAddr(host); err != nil {
		ctx, cancel := context.WithTimeout(n.ctx, lookupTimeout)
		defer cancel()
		if hosts, err = n.config.LookupHost(ctx, host); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnresolved, err)
		}
	}
	var addrs []netip.AddrPort
	for _, text := range hosts {
		if ip, err := netip.ParseAddr(text); err == nil {
			addrs = append(addrs, netip.AddrPortFrom(ip.Unmap(), port))
		}
	}
	if len(addrs) == 0 {
		return nil, fmt.Errorf("%s has no IP address", host)
	}
	slices.SortFunc(addrs, netip.AddrPort.Compare)
	return addrs, nil
}

func (n *Node) isSelf(addr netip.AddrPort) bool {
	onEveryInterface := n.bound.Addr().IsUnspecified() && addr.Port() == n.bound.Port()
	return addr == n.addr || addr == n.bound || onEveryInterface && addr.Addr().IsLoopback()
}

// mentions stands in for errors.Is, since memberlist flattens errors to text.
func mentions(err, cause error) bool {
	return err != nil && strings.Contains(err.Error(), cause.Error())
}
