// Package sandbox confines a command with the operating system's own means:
// bubblewrap on Linux, and sandbox-exec on macOS.
package sandbox

import (
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/textfile"
)

// Policy is what one command may reach. It can write nothing else but temporary
// files, and its network is a loopback. Paths are real.
type Policy struct {
	// Emptied folders show nothing but what is Visible or Writable in them. All else can be read.
	Emptied []string
	// Visible paths stay in view even under an Emptied folder, or one such as /tmp that the sandbox replaces.
	Visible []string
	// Scratch folders are empty and writable, and last as long as the sandbox.
	Scratch []string
	// Replaced files show other content.
	Replaced map[string][]byte
	Writable []string
	// ReadOnly paths are exceptions within Writable.
	ReadOnly []string
	// Pinned folders are writable, but cannot be renamed to get at what they hold.
	Pinned []string
	// Denied paths cannot be read. Git still sees them as unchanged.
	Denied []string
	// Root is the project. Copy, if set, is mounted in its place.
	Root, Copy string
	// Shared are the paths in Root that are mounted in the Copy as they are.
	Shared []string
	// Repository is the top of the project's work tree, if it has one.
	Repository string
	// Alone says that the command needs no server started by another, which spares some set-up.
	Alone bool
	// Temporary, if set, is the folder to show as /tmp, or as TMPDIR where /tmp cannot be replaced.
	Temporary string
	// SharesTemporary says that it can use the host's /tmp there, all but the Foreign entries.
	SharesTemporary bool
	Foreign         []string
	// ClosedPorts cannot be reached, where the loopback is the host's.
	ClosedPorts []uint16
	// Variables are set for the command.
	Variables []string
	// Terminal says that its input is a terminal, which it should control.
	Terminal bool
}

// Sandbox is one conversation's sandbox. Its commands share temporary files and
// a private loopback network. It does nothing until it is first used.
type Sandbox struct {
	parent string
	check  func() error

	mu  sync.Mutex
	dir string
	platform
}

// New returns a sandbox that keeps its own files in a folder under parent.
func New(parent string) *Sandbox {
	s := &Sandbox{parent: parent}
	s.check = sync.OnceValue(s.probe)
	return s
}

// Check says why there is no sandbox on this machine and how to get one, or is nil.
func (s *Sandbox) Check() error { return s.check() }

// Close removes the temporary files.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		textfile.RemoveAll(s.dir)
		s.dir = ""
	}
	s.release()
}

// unreachable are the variables that point at what a confined command cannot reach.
var unreachable = [...]string{
	"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "TMPDIR",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
}

// Overrides reports whether a variable of the user's means nothing in the sandbox.
func Overrides(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(unreachable[:], name)
}
