package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/sys/loopback"
	"lathe/internal/tool"
)

type platform struct {
	bwrap string
	// privileged says that bwrap runs as real root, with no user namespace.
	privileged bool

	share sync.Once
	// enter is the command that joins the shared network, or nil if there is none.
	enter []string
	// keeper holds that network open.
	keeper *loopback.Keeper
}

const (
	// ReplacesTemporary says that a confined command does not see the host's /tmp.
	ReplacesTemporary = true
	// TakesTerminal says that the wrapper makes the terminal of a Policy with Terminal the command's own.
	TakesTerminal = true
)

func (s *Sandbox) probe() (err error) {
	if s.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return errors.New("bubblewrap is not installed; install it with your package manager (apt install bubblewrap, dnf install bubblewrap)")
	}
	// A user namespace would cost root its access to other users' files, but in a
	// container it may be the only way.
	for _, s.privileged = range slices.Compact([]bool{os.Geteuid() == 0, false}) {
		if err = try(slices.Concat(s.base(), []string{"--unshare-net"}, nothing())); err == nil {
			return nil
		}
	}
	return fmt.Errorf("bubblewrap does not work here (%w); it needs user namespaces, which a container must allow, and on Ubuntu an AppArmor profile", err)
}

// nothing ends a trial of the sandbox. A container may allow all but a new /proc.
func nothing() []string { return []string{"--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", ":"} }

func try(argv []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = []string{}, "/"
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(string(out)), err)
	}
	return nil
}

// base starts every sandbox. It leaves out --die-with-parent and --new-session:
// the supervisor gives each command a session, and ends what remains of it.
func (s *Sandbox) base() []string {
	argv := []string{s.bwrap, "--ro-bind", "/", "/", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if !s.privileged {
		argv = append(argv, "--unshare-user")
	}
	return argv
}

// Wrapper returns the command line to put in front of a command that runs in dir.
func (s *Sandbox) Wrapper(p Policy) (func(argv []string, dir string) []string, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	folder, err := s.folder()
	if err != nil {
		return nil, err
	}
	argv := append(s.base(), "--unshare-net")
	if !p.Alone && s.sharedNetwork() != nil {
		argv = slices.Concat(s.enter, s.base())
	}
	// Root keeps its power over other users' files, unless that would only let it open a stand-in.
	overrides := s.privileged && (len(p.Denied) == 0 || !ownedByRoot(p.Root))
	if overrides {
		argv = append(argv, "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN")
	}
	for _, name := range unreachable {
		argv = append(argv, "--unsetenv", name)
	}
	for _, variable := range append([]string{"TMPDIR=/tmp"}, p.Variables...) {
		name, value, _ := strings.Cut(variable, "=")
		argv = append(argv, "--setenv", name, value)
	}
	mounts, err := p.mounts(folder, overrides)
	if err != nil {
		return nil, err
	}
	git, err := p.gitOptions(folder)
	if err != nil {
		return nil, err
	}
	argv = slices.Concat(argv, mounts, git)
	return func(command []string, dir string) []string {
		if p.Terminal { // only now, or Ctrl+C would end bubblewrap too
			command = append([]string{"setsid", "--ctty"}, command...)
		}
		return slices.Concat(argv, []string{"--chdir", dir, "--"}, command)
	}, nil
}

// Mounted returns a wrapper that only puts a copy in the project's place, for a
// command that is otherwise free.
func (s *Sandbox) Mounted(ws *tool.Workspace) (func(argv []string, dir string) []string, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	argv := []string{s.bwrap, "--dev-bind", "/", "/", "--bind", ws.Copy, ws.Root}
	for _, path := range ws.Shared {
		argv = append(argv, "--bind-try", path, path)
	}
	if !s.privileged {
		argv = append(argv, "--unshare-user")
	}
	return func(command []string, dir string) []string {
		return slices.Concat(argv, []string{"--chdir", dir, "--"}, command)
	}, nil
}

// CanMount says why a copy cannot be mounted in the project's place, or is nil.
func (s *Sandbox) CanMount() error { return s.Check() }
