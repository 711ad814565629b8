// Package shell holds the tools that run commands, in the foreground and in the
// background.
package shell

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
	"lathe/internal/task"
	"lathe/internal/tool"
)

// Options sets how long a foreground command may run. Zero means 2 and 10 minutes.
type Options struct {
	DefaultTimeout, MaxTimeout time.Duration
	// Pipefail makes a pipeline fail if any of its commands does.
	Pipefail bool
}

// Shell is one agent's working folder and commands.
type Shell struct {
	// Env, if set, gives more variables for each command.
	Env func() []string
	// User is what lasts from one command to the next.
	User *usershell.State
	// OnBackground, if set, is told of each command that goes on after its call, and OnEnd when one has ended.
	OnBackground func(task.Task)
	OnEnd        func()

	ws      *tool.Workspace
	sup     *proc.Supervisor
	opts    Options
	program func() string

	// launching is held from counting the background commands until a new one is among them.
	launching sync.Mutex
	// maskProfile shows the filter the variables of the user's start-up files.
	maskProfile sync.Once

	mu         sync.Mutex
	dir        string                 // named as under ws.Root, even in a private copy
	foreground map[*job]chan struct{} // each is closed to send its job to the background
	jobs       []*job                 // background ones, oldest first
	lastID     int
}

// New returns the shell of an agent that works in ws.
func New(ws *tool.Workspace, sup *proc.Supervisor, o Options) *Shell {
	o.DefaultTimeout = cmp.Or(o.DefaultTimeout, 2*time.Minute)
	o.MaxTimeout = cmp.Or(o.MaxTimeout, max(10*time.Minute, o.DefaultTimeout))
	o.DefaultTimeout = min(o.DefaultTimeout, o.MaxTimeout)
	return &Shell{
		User: &usershell.State{}, ws: ws, sup: sup, opts: o, program: sync.OnceValue(usershell.Program),
		dir: ws.Root, foreground: map[*job]chan struct{}{},
	}
}

// Tools returns Bash, BashOutput, BashInput and KillBash.
func (s *Shell) Tools() []*tool.Tool {
	companion := tool.Traits{ComesWith: "Bash", Needs: []string{"Bash"}}
	return []*tool.Tool{s.bashTool(), s.outputTool().With(companion), s.inputTool(), s.killTool().With(companion)}
}

// Job describes a background command.
type Job struct {
	ID, Command string
	Running     bool
	// State is "running", "stopped" or how it ended.
	State string
}

// Jobs lists the background commands, oldest first.
func (s *Shell) Jobs() []Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Job
	for _, j := range s.jobs {
		list = append(list, Job{j.id, j.command, !j.ended(), j.state()})
	}
	return list
}

// Finished returns a line for each background command that has ended, unless the
// model has already been told so.
func (s *Shell) Finished() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, j := range s.jobs {
		if j.ended() && !j.told.Swap(true) {
			lines = append(lines, fmt.Sprintf("Background command %s (%s) ended: %s. BashOutput has its output.", j.id, title(j.command), j.state()))
		}
	}
	return lines
}

// Background moves the commands that run in the foreground to the background,
// and reports whether there were any.
func (s *Shell) Background() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	moved := len(s.foreground) > 0
	for _, detach := range s.foreground {
		close(detach)
	}
	clear(s.foreground)
	return moved
}

// Close stops every command of this shell.
func (s *Shell) Close() {
	s.mu.Lock()
	all := slices.Clone(s.jobs)
	for j := range s.foreground {
		all = append(all, j)
	}
	s.mu.Unlock()
	var wg sync.WaitGroup
	for _, j := range all {
		wg.Go(j.stop)
	}
	wg.Wait()
}

// workingDir returns where the next command runs, and the folder that it should
// have been if that one has gone.
func (s *Shell) workingDir() (dir, lost string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if info, err := os.Stat(s.ws.Disk(s.dir)); s.dir != s.ws.Root && (err != nil || !info.IsDir()) {
		return s.ws.Root, s.dir
	}
	return s.dir, ""
}

func (s *Shell) setDir(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
}

// named undoes Workspace.Disk.
func (s *Shell) named(disk string) string {
	if s.ws.Copy != "" {
		base, _ := filepath.EvalSymlinks(s.ws.Copy)
		if rel, err := filepath.Rel(base, disk); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(s.ws.Root, rel)
		}
	}
	return disk
}

// Dir is the working folder, even if it has gone.
func (s *Shell) Dir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}
