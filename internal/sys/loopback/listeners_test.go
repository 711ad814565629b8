package loopback

import (
	"maps"
	"testing"
)

func TestListenersInNetstat(t *testing.T) {
	const table = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
`
	if got := listenersInNetstat(table); !maps.Equal(got, map[uint16]bool{5432: true, 6379: true, 3000: true}) {
		t.Errorf("got %v", got)
	}
}
