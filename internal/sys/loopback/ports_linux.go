package loopback

import (
	"encoding/binary"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// ports gives those on which something can be reached as localhost. It asks as ss(8)
// does, which takes a fiftieth of the time that the kernel needs to write /proc/net/tcp.
func (n *Network) ports() (map[uint16]bool, error) {
	file, err := n.socket(unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	found := map[uint16]bool{}
	reply := make([]byte, 8192)
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		if _, err := file.Write(listenersRequest(family)); err != nil {
			return nil, err
		}
		for more := true; more; {
			size, err := file.Read(reply)
			if err != nil {
				return nil, err
			}
			more = addListeners(found, reply[:size])
		}
	}
	return found, nil
}

// listenersRequest is a netlink header and an inet_diag_req_v2, as in sock_diag(7).
func listenersRequest(family byte) []byte {
	request := make([]byte, unix.NLMSG_HDRLEN+56)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	query := request[unix.NLMSG_HDRLEN:]
	query[0], query[1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(query[4:], 1<<unix.BPF_TCP_LISTEN)
	return request
}

// addListeners reads a reply's inet_diag_msg records, and reports whether another reply follows.
func addListeners(found map[uint16]bool, reply []byte) (more bool) {
	messages, _ := syscall.ParseNetlinkMessage(reply)
	for _, message := range messages {
		if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
			return false
		}
		port := binary.BigEndian.Uint16(message.Data[4:])
		address := netip.AddrFrom16([16]byte(message.Data[8:])).Unmap()
		if message.Data[0] == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(message.Data[8:]))
		}
		if local := Localhost(port); address.IsUnspecified() || address == local[0].Addr() || address == local[1].Addr() {
			found[port] = true
		}
	}
	return len(messages) > 0
}
