// Package sandbox confines a command with the operating system's own means:
// bubblewrap on Linux, and sandbox-exec on macOS.
package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// Policy is what one command may reach. It can read everything else and write
// nothing else but temporary files, and it has no network. Paths are real and exist.
type Policy struct {
	// Visible paths stay in view even if they are under a folder, such as /tmp,
	// that the sandbox replaces.
	Visible  []string
	Writable []string
	// ReadOnly paths are exceptions within Writable.
	ReadOnly []string
	// Pinned folders are writable, but cannot be renamed to get at what they hold.
	Pinned []string
	// Denied paths cannot be read. Git still sees them as unchanged.
	Denied []string
	// Hidden folders cannot even be listed.
	Hidden []string
	// Root is the project. Copy, if set, is mounted in its place.
	Root, Copy string
	// Shared are the paths in Root that are mounted in the Copy as they are.
	Shared []string
	// Repository is the top of the project's work tree, if it has one.
	Repository string
	// Alone says that the command needs no server started by another, which spares some set-up.
	Alone bool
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

// folder gives the sandbox's own folder, making it on first use.
func (s *Sandbox) folder() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := os.Stat(s.dir); err == nil {
		return s.dir, nil
	}
	_ = os.MkdirAll(s.parent, 0o700)
	entries, _ := os.ReadDir(s.parent)
	for _, entry := range entries { // left by a lathe that was killed
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			textfile.RemoveAll(filepath.Join(s.parent, entry.Name()))
		}
	}
	dir, err := os.MkdirTemp(s.parent, strconv.Itoa(os.Getpid())+"-")
	if err != nil { // a home that cannot be written is no reason to refuse "ls"
		dir, err = os.MkdirTemp("", "lathe-sandbox-")
	}
	if err != nil {
		return "", err
	}
	s.dir = dir
	return dir, cmp.Or(os.Mkdir(filepath.Join(dir, "tmp"), 0o700), os.Mkdir(filepath.Join(dir, "stand-ins"), 0o700))
}

// WithCaches adds to the writable folders the build caches that exist.
func WithCaches(writable []string, home string, getenv func(string) string) []string {
	general := cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	cargo := cmp.Or(getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	_ = os.MkdirAll(general, 0o700) // Go cannot build until it is there
	candidates := []string{
		general, getenv("GOCACHE"), getenv("CARGO_TARGET_DIR"), getenv("CCACHE_DIR"),
		cmp.Or(getenv("GOMODCACHE"), filepath.Join(cmp.Or(getenv("GOPATH"), filepath.Join(home, "go")), "pkg/mod")),
		filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"), filepath.Join(home, ".npm"),
		filepath.Join(home, ".m2/repository"), filepath.Join(home, ".gradle/caches"), filepath.Join(home, "Library/Caches"),
	}
	for _, path := range candidates {
		// One that is writable already could have been made a link to anywhere.
		if !filepath.IsAbs(path) || slices.ContainsFunc(writable, func(dir string) bool { return tool.Within(filepath.Clean(path), dir) }) {
			continue
		}
		if path == getenv("GOCACHE") || path == getenv("CARGO_TARGET_DIR") {
			_ = os.MkdirAll(path, 0o755)
		}
		if path, err := filepath.EvalSymlinks(path); err == nil {
			writable = append(writable, path)
		}
	}
	return writable
}

// unreachable are the variables that point at what a confined command cannot
// reach. With a proxy set, even a call to its own server would fail.
var unreachable = [...]string{
	"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY",
	"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
}
