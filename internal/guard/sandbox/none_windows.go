package sandbox

import (
	"errors"

	"lathe/internal/sys/loopback"
	"lathe/internal/tool"
)

type platform struct{}

const (
	// ReplacesTemporary says that a confined command does not see the host's /tmp.
	ReplacesTemporary = false
	// TakesTerminal says that the wrapper makes the terminal of a Policy with Terminal the command's own.
	TakesTerminal = false
)

var errNone = errors.New("there is none on Windows; run lathe in WSL 2 to have one")

func (s *Sandbox) probe() error { return errNone }

// Wrapper would return the command line to put in front of a command.
func (s *Sandbox) Wrapper(Policy) (func(argv []string, dir string) []string, error) {
	return nil, errNone
}

// Mounted would put a copy in the project's place.
func (s *Sandbox) Mounted(*tool.Workspace) (func(argv []string, dir string) []string, error) {
	return nil, s.CanMount()
}

// CanMount says why a copy cannot be mounted in the project's place.
func (s *Sandbox) CanMount() error {
	return errors.New("on Windows a copy cannot be mounted in the project's place")
}

// Network gives the host's.
func (s *Sandbox) Network() (inside *loopback.Network, private bool) { return loopback.Host(), false }

func (platform) release() {}
