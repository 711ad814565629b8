package loopback

import (
	"context"
	"fmt"
	"os/exec"
	"time"
)

// ports gives those on which something listens. The kernel's own table has no stable layout.
func (n *Network) ports() (map[uint16]bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	table, err := exec.CommandContext(ctx, "/usr/sbin/netstat", "-an", "-p", "tcp").Output()
	if err != nil {
		return nil, fmt.Errorf("netstat: %w", err)
	}
	return listenersInNetstat(string(table)), nil
}
