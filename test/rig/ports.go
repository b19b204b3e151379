package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// Ports come in blocks of four, from below the range that the system hands out. An agent uses
// three. The rig listens on the last, which keeps other rigs off the block while the agent is down.
const (
	firstPort, lastPort = 12000, 32000
	blockPorts          = 4
)

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// ClaimAddrs returns the addresses for one agent, from a block that is ours until the end.
func ClaimAddrs(t T) (bind, http string) {
	for range 100 {
		first := firstPort + blockPorts*rand.IntN((lastPort-firstPort)/blockPorts)
		claim, err := net.Listen("tcp", loopback(first+blockPorts-1))
		if err != nil {
			continue
		}
		if free(first) && free(first+1) && free(first+2) {
			t.Cleanup(func() { claim.Close() })
			return loopback(first), loopback(first + 2)
		}
		claim.Close()
	}
	t.Fatalf("found no free ports from %d to %d", firstPort, lastPort)
	return "", ""
}

// free dials, since a listener could live on for a moment in a child that is just being started.
func free(port int) bool {
	conn, err := net.Dial("tcp", loopback(port))
	if err == nil {
		conn.Close()
	}
	return err != nil
}
