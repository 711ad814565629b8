//go:build unix

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownSession(terminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
}

func sessionOf(pid int) int {
	session, _ := unix.Getsid(pid)
	return session
}

// terminate also wakes stopped processes, which could not otherwise obey.
func terminate(group int, pids []int) {
	signal(group, pids, unix.SIGTERM)
	signal(group, pids, unix.SIGCONT)
}

func kill(group int, pids []int) { signal(group, pids, unix.SIGKILL) }

// signal reaches each process once. The group goes as one, so that a fork
// cannot slip past.
func signal(group int, pids []int, sig syscall.Signal) {
	_ = unix.Kill(-group, sig)
	for _, pid := range pids {
		if own, err := unix.Getpgid(pid); err == nil && own != group {
			_ = unix.Kill(pid, sig)
		}
	}
}

func statusOf(state *os.ProcessState) Status {
	if state == nil {
		return Status{Code: -1}
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Status{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Status{Code: state.ExitCode()}
}
