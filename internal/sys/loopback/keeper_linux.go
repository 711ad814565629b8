package loopback

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process with threads cannot enter another user namespace. So lathe starts a second copy of
// itself in the sandbox's namespaces, the keeper, which makes sockets there and hands them over.
const (
	keeperVariable = "LATHE_SANDBOX_KEEPER"
	// The keeper's descriptors: its line to lathe, and its own program.
	keeperLine, keeperProgram = 3, 4
)

// init comes before any flag is read, so that a test's binary can be a keeper too.
func init() {
	if os.Getenv(keeperVariable) != "" {
		keep()
		os.Exit(0)
	}
}

// keep hands over its namespaces, then a socket for each request, until lathe has gone.
func keep() {
	send := func(file *os.File, err error) {
		var rights []byte
		if err == nil {
			defer func() { _ = file.Close() }()
			rights = unix.UnixRights(int(file.Fd()))
		}
		_ = unix.Sendmsg(keeperLine, []byte{0}, rights, nil, 0)
	}
	send(os.Open("/proc/self/ns/net"))
	send(os.Open("/proc/self/ns/user"))
	line := os.NewFile(keeperLine, "lathe")
	request := make([]byte, 3)
	for {
		if _, err := line.Read(request); err != nil {
			return
		}
		send(newSocket(int(request[0]), int(request[1]), int(request[2])))
	}
}

// Keeper is a private network, for as long as it is open.
type Keeper struct {
	Network
	// Net and User are its namespaces.
	Net, User *os.File

	mu      sync.Mutex
	line    *net.UnixConn
	process *exec.Cmd
}

// StartKeeper runs the keeper behind a command line that makes the namespaces.
func StartKeeper(unshare []string) (k *Keeper, err error) {
	program, err := os.Open("/proc/self/exe") // which holds even if lathe has been upgraded meanwhile
	if err != nil {
		return nil, err
	}
	defer func() { _ = program.Close() }()
	k = &Keeper{}
	k.socket = k.request
	theirs, err := k.connect()
	if err != nil {
		return nil, err
	}
	k.process = exec.Command(unshare[0], append(unshare[1:], fmt.Sprint("/proc/self/fd/", keeperProgram))...) //nolint:noctx // it ends with its line
	k.process.Env = []string{keeperVariable + "=1"}
	k.process.Dir = "/"
	k.process.ExtraFiles = []*os.File{theirs, program}
	k.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal's Ctrl+C
	err = errors.Join(k.process.Start(), theirs.Close())
	if err == nil {
		k.Net, err = k.receive()
	}
	if err == nil {
		k.User, err = k.receive()
	}
	if err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

func (k *Keeper) connect() (theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "keeper")
	theirs = os.NewFile(uintptr(pair[1]), "lathe")
	defer func() { _ = ours.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	k.line = conn.(*net.UnixConn)
	return theirs, nil
}

func (k *Keeper) request(domain, kind, protocol int) (*os.File, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, err := k.line.Write([]byte{byte(domain), byte(kind), byte(protocol)}); err != nil {
		return nil, err
	}
	return k.receive()
}

func (k *Keeper) receive() (*os.File, error) {
	_ = k.line.SetReadDeadline(time.Now().Add(30 * time.Second))
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := k.line.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		_ = k.line.Close() // or a late answer would be taken for the next one
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	if len(messages) == 0 {
		return nil, errors.New("the sandbox's network could not make a socket")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "socket"), nil
}

// Close ends the keeper. The network goes once nothing else is in it.
func (k *Keeper) Close() {
	_, _, _ = k.line.Close(), k.Net.Close(), k.User.Close()
	_ = k.process.Wait() // its status says nothing of use
}
