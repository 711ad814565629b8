package loopback

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Listening gives the ports that are in use by servers, in order.
func (n *Network) Listening() ([]uint16, error) {
	ports, err := n.ports()
	return slices.Sorted(maps.Keys(ports)), err
}

// listenersInNetstat reads the table that BSD's netstat prints, in which a dot stands before each port.
func listenersInNetstat(table string) map[uint16]bool {
	found := map[uint16]bool{}
	for line := range strings.Lines(table) {
		const local, state = 3, 5
		columns := strings.Fields(line)
		if len(columns) <= state || columns[state] != "LISTEN" {
			continue
		}
		address := columns[local]
		if port, err := strconv.ParseUint(address[strings.LastIndex(address, ".")+1:], 10, 16); err == nil {
			found[uint16(port)] = true
		}
	}
	return found
}
