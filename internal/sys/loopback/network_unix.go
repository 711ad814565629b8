//go:build unix

package loopback

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Network is the loopback of one network namespace.
type Network struct {
	// socket makes one there. It stays there, whichever process uses it.
	socket func(domain, kind, protocol int) (*os.File, error)
}

// Host is lathe's own.
func Host() *Network { return &Network{socket: newSocket} }

func newSocket(domain, kind, protocol int) (*os.File, error) {
	syscall.ForkLock.RLock() // or a child that starts now would inherit it
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(domain, kind, protocol)
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "socket"), nil
}

func (n *Network) open(at netip.AddrPort) (*os.File, unix.Sockaddr, error) {
	domain := unix.AF_INET6
	address := unix.Sockaddr(&unix.SockaddrInet6{Port: int(at.Port()), Addr: at.Addr().As16()})
	if at.Addr().Is4() {
		domain = unix.AF_INET
		address = &unix.SockaddrInet4{Port: int(at.Port()), Addr: at.Addr().As4()}
	}
	file, err := n.socket(domain, unix.SOCK_STREAM, 0)
	return file, address, err
}

// Listen takes connections at an address.
func (n *Network) Listen(at netip.AddrPort) (net.Listener, error) {
	file, address, err := n.open(at)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	fd := int(file.Fd())
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) // without it, a port is only slower to come free
	if err := unix.Bind(fd, address); err != nil {
		return nil, err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(file)
}

// Dial connects to an address. On a loopback that waits only for a server whose queue is full.
func (n *Network) Dial(to netip.AddrPort) (net.Conn, error) {
	file, address, err := n.open(to)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	fd := int(file.Fd())
	patience := unix.NsecToTimeval(int64(5 * time.Second))
	_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &patience)
	for err = unix.EINTR; err == unix.EINTR; { //nolint:errorlint // a bare errno
		err = unix.Connect(fd, address)
	}
	if err != nil && err != unix.EISCONN { //nolint:errorlint // the same
		return nil, err
	}
	return net.FileConn(file)
}
