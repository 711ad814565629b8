// Package proc starts the user's commands, hooks and servers. None shares lathe's terminal, and the whole
// tree of each ends when lathe does, even by SIGKILL.
//
// On Unix, a tree is the members of the child's session and their descendants. A daemon that leaves
// both the session and its parent is no longer part of it. On Windows it is a job object, which nothing leaves.
package proc

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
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
	// Extra files become descriptors 3 and up, on Unix.
	Extra []*os.File
	// Terminal makes Stdin, which must be one, the child's controlling terminal on Unix.
	Terminal bool
	// PseudoConsole is the handle of the child's terminal on Windows. It takes the place of the streams.
	PseudoConsole uintptr
}

// Environ is the environment that a child would get now. It is never nil, which would mean lathe's own.
func (s *Supervisor) Environ() []string {
	return without(append([]string{}, s.env()...), s.Withhold)
}

// without drops the entries that withhold picks, under any spelling of their names.
func without(env []string, withhold func(entry string) bool) []string {
	if withhold == nil {
		return env
	}
	return slices.DeleteFunc(env, func(entry string) bool {
		folded := FoldName(entry)
		return withhold(entry) || folded != entry && withhold(folded)
	})
}

// Start starts c and returns at once.
func (s *Supervisor) Start(c Command) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("no program to start")
	}
	env := s.Environ()
	if c.Dir != "" {
		// Without this check, a missing folder is reported as a missing program.
		if _, err := os.Stat(c.Dir); err != nil {
			return nil, fmt.Errorf("working folder: %w", err)
		}
		env = withWorkingDir(env, c.Dir)
	}
	child, err := newChild(c, without(append(env, c.Env...), c.Withhold))
	if err != nil {
		return nil, err
	}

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
	if err := child.start(); err != nil {
		return nil, err
	}
	p := &Process{Pid: child.pid, child: child, exited: make(chan struct{}), gone: make(chan struct{}), stopped: make(chan struct{})}
	s.live[p] = struct{}{}
	s.report()
	go s.follow(p)
	return p, nil
}

// StartPiped starts c with pipes for its input and output, as a server needs.
// The caller closes both. When c exits, what it started is stopped.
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
	go endOutput(p, outR)
	return p, inW, outR, nil
}

// endOutput ends a server's output once the server has exited. What it left running
// may hold the pipe open, and the reader would wait for an answer that cannot come.
func endOutput(p *Process, stdout *os.File) {
	if p.LeftOrphans() {
		p.Stop()
	}
	// A daemon is beyond Stop's reach. This fails only if the pipe is closed, or on Windows, where none escapes.
	_ = stdout.SetReadDeadline(time.Now().Add(4 * grace))
}

// follow reaps p, then waits for whatever it left running.
func (s *Supervisor) follow(p *Process) {
	p.status = p.child.wait()
	p.orphans = p.child.treeLives()
	close(p.exited)
	// The first looks come quickly: a sandbox's init outlives its command by a moment.
	for left, pause := p.orphans, 250*time.Microsecond; left; pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
			left = p.child.treeLives()
		case <-p.stopped:
			left = false
		}
	}
	p.child.release()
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
	live := slices.Collect(maps.Keys(s.live))
	first := !s.closed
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
