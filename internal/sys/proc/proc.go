// Package proc starts the user's commands, hooks and servers. Each gets a session of its own, so it
// has no terminal, and its whole tree ends when lathe does, even by SIGKILL.
//
// A tree is the members of that session and their descendants. A daemon that
// leaves both the session and its parent is no longer part of it.
package proc

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// ErrClosed is the error of a start after Close.
var ErrClosed = errors.New("lathe is shutting down")

// Supervisor owns child processes. It holds nothing until the first one starts.
type Supervisor struct {
	// Withhold, if set before the first child, keeps an entry of the environment from each.
	Withhold func(entry string) bool

	env func() []string

	mu      sync.Mutex
	watcher *watcher
	live    map[*Process]struct{}
	closed  bool
}

// New returns a supervisor whose children get env and no other variable.
func New(env []string) *Supervisor {
	return Following(func() []string { return env })
}

// Following returns a supervisor that asks for the environment as each child starts.
func Following(env func() []string) *Supervisor { return &Supervisor{env: env} }

// Command says what to start.
type Command struct {
	Argv []string
	Dir  string
	// Env adds to the supervisor's environment, and wins over it.
	Env []string
	// Withhold, if set, picks the variables that the child does not get.
	Withhold func(variable string) bool
	// A nil stream is the null device. A file is handed to the child as it is.
	// Any other stream is copied until shortly after the child exits.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Extra files become descriptors 3 and up.
	Extra []*os.File
	// Terminal makes Stdin, which must be one, the child's controlling terminal.
	Terminal bool
}

// Environ is the environment that a child would get now. It is never nil, which would mean lathe's own.
func (s *Supervisor) Environ() []string {
	env := append([]string{}, s.env()...)
	if s.Withhold == nil {
		return env
	}
	return slices.DeleteFunc(env, s.Withhold)
}

// Start starts c and returns at once.
func (s *Supervisor) Start(c Command) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("no program to start")
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...) //nolint:noctx // Stop ends the tree; a context would end one process.
	cmd.Env = s.Environ()
	if c.Dir != "" {
		// Without this check, a missing folder is reported as a missing program.
		if _, err := os.Stat(c.Dir); err != nil {
			return nil, fmt.Errorf("working folder: %w", err)
		}
		cmd.Dir, cmd.Env = c.Dir, append(cmd.Env, "PWD="+c.Dir)
	}
	cmd.Env = append(cmd.Env, c.Env...)
	if c.Withhold != nil {
		cmd.Env = slices.DeleteFunc(cmd.Env, c.Withhold)
	}
	if program := lookPath(c.Argv[0], cmd.Env); program != "" {
		cmd.Path, cmd.Err = program, nil
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = c.Stdin, c.Stdout, c.Stderr, c.Extra
	cmd.SysProcAttr = ownSession(c.Terminal)
	cmd.WaitDelay = 250 * time.Millisecond

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if s.watcher == nil {
		w, err := startWatcher()
		if err != nil {
			return nil, fmt.Errorf("start the process watcher: %w", err)
		}
		s.watcher, s.live = w, map[*Process]struct{}{}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Pid: cmd.Process.Pid, exited: make(chan struct{}), gone: make(chan struct{}), stopped: make(chan struct{})}
	s.live[p] = struct{}{}
	s.report()
	go s.follow(p, cmd)
	return p, nil
}

// StartPiped starts c with pipes for its input and output, as a server needs.
// The caller closes both.
func (s *Supervisor) StartPiped(c Command) (p *Process, stdin io.WriteCloser, stdout io.ReadCloser, err error) {
	inR, inW, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer closeAll(inR)
	outR, outW, err := os.Pipe()
	if err != nil {
		closeAll(inW)
		return nil, nil, nil, err
	}
	defer closeAll(outW)
	c.Stdin, c.Stdout = inR, outW
	if p, err = s.Start(c); err != nil {
		closeAll(inW, outR)
		return nil, nil, nil, err
	}
	return p, inW, outR, nil
}

// follow reaps p, then waits for whatever it left running.
func (s *Supervisor) follow(p *Process, cmd *exec.Cmd) {
	_ = cmd.Wait() // ProcessState has the outcome
	p.status = statusOf(cmd.ProcessState)
	p.orphans = len(members(p.Pid)) > 0
	close(p.exited)
	// The first looks come quickly: a sandbox's init outlives its command by a moment.
	for left, pause := p.orphans, 250*time.Microsecond; left; pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
			left = len(members(p.Pid)) > 0
		case <-p.stopped:
			left = false
		}
	}
	s.mu.Lock()
	delete(s.live, p)
	s.report()
	s.mu.Unlock()
	close(p.gone)
}

// report tells the watcher which sessions are alive.
func (s *Supervisor) report() {
	var sessions []int
	for p := range s.live {
		sessions = append(sessions, p.Pid)
	}
	s.watcher.watch(sessions)
}

// Close ends every tree and returns when they have gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	live, first := slices.Collect(maps.Keys(s.live)), !s.closed
	s.closed = true
	s.mu.Unlock()
	var wg sync.WaitGroup
	for _, p := range live {
		wg.Go(p.Stop)
	}
	wg.Wait()
	if first && s.watcher != nil {
		s.watcher.close()
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// lookPath finds a program on the child's PATH, if that is not lathe's own.
func lookPath(name string, env []string) string {
	var path string
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			path = value
		}
	}
	if path == os.Getenv("PATH") || filepath.Base(name) != name {
		return ""
	}
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program
		}
	}
	return ""
}
