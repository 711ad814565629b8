package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"lathe/internal/sys/loopback"
)

// sharedNetwork gives the command that joins this sandbox's network, making the
// network on first use. Where that cannot be done it is nil, and each command
// gets a network to itself.
func (s *Sandbox) sharedNetwork() []string {
	s.share.Do(func() {
		nsenter, err := exec.LookPath("nsenter")
		if err != nil {
			return
		}
		unshare := []string{s.bwrap, "--dev-bind", "/", "/", "--unshare-net"} // which also brings the loopback up
		if !s.privileged {
			unshare = append(unshare, "--unshare-user")
		}
		keeper, err := loopback.StartKeeper(unshare)
		if err != nil {
			return
		}
		option := func(kind string, file *os.File) string {
			return fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), file.Fd())
		}
		enter := []string{nsenter, option("net", keeper.Net)}
		if !s.privileged {
			enter = append(enter, "--preserve-credentials", option("user", keeper.User))
		}
		if try(slices.Concat(enter, s.base(), nothing())) != nil {
			keeper.Close()
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.enter, s.keeper = enter, keeper
	})
	return s.enter
}

// Network gives the one that the sandbox's commands share, or nil, and whether it is apart from the host's.
func (s *Sandbox) Network() (inside *loopback.Network, private bool) {
	if s.Check() != nil || s.sharedNetwork() == nil {
		return nil, true
	}
	return &s.keeper.Network, true
}

func (s *Sandbox) release() {
	if s.keeper != nil {
		s.keeper.Close()
	}
}
