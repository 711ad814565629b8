package shell

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"lathe/internal/sys/proc"
	"lathe/internal/tool"
)

// job is one command and everything that it started.
type job struct {
	id      string // given when it goes to the background
	command string
	process *proc.Process

	output, dir       buffer
	outputTap, dirTap *proc.Tap

	detach  chan struct{} // closed to send it to the background
	stopped atomic.Bool
	told    atomic.Bool // the model knows that it has ended
}

// script wraps a command so that the shell says on descriptor 3 where it ended
// up. The command reaches eval byte for byte, and never sees that descriptor.
func script(command string) string {
	return "eval '" + strings.ReplaceAll(command, "'", `'\''`) + "' 3>&-\n" +
		`{ set -- $?; set +ex; command pwd -P >&3; exit "$1"; } 2>/dev/null`
}

// unattended keeps programs from waiting on a pager, an editor or a prompt.
func unattended() []string {
	return []string{
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "AWS_PAGER=",
		"GIT_EDITOR=true", "EDITOR=false", "VISUAL=false",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GPG_TTY=",
	}
}

func (s *Shell) start(command, dir string, g tool.Grant) (j *job, err error) {
	j = &job{command: command, detach: make(chan struct{})}
	if j.outputTap, err = proc.NewTap(&j.output); err != nil {
		return nil, err
	}
	defer j.outputTap.Release()
	if j.dirTap, err = proc.NewTap(&j.dir); err != nil {
		return nil, err
	}
	defer j.dirTap.Release()
	disk, env := s.ws.Disk(dir), unattended()
	if s.Env != nil {
		env = append(env, s.Env()...)
	}
	j.process, err = s.sup.Start(proc.Command{
		Argv:     g.Wrap([]string{s.program(), "-c", script(command)}, disk),
		Dir:      disk,
		Env:      env,
		Withhold: g.Withhold,
		Stdout:   j.outputTap.File,
		Stderr:   j.outputTap.File,
		Extra:    []*os.File{j.dirTap.File},
	})
	if errors.Is(err, syscall.E2BIG) {
		err = errors.New("the command is longer than the system allows; Write it to a file and run that")
	}
	return j, err
}

// finalDir is where the shell was when it exited, if it said.
func (j *job) finalDir() (string, bool) {
	j.dirTap.Detach()
	dir := strings.TrimSuffix(j.dir.peek(), "\n")
	return filepath.Clean(dir), filepath.IsAbs(dir)
}

// lingers reports whether something outlives the shell by more than the moment
// that the end of a pipeline or a process substitution takes.
func (j *job) lingers() bool {
	if !j.process.LeftOrphans() {
		return false
	}
	select {
	case <-j.process.Gone():
		return false
	case <-time.After(tick / 2):
		return true
	}
}

func (j *job) stop() {
	if !j.ended() {
		j.stopped.Store(true)
		j.process.Stop()
	}
}

func (j *job) ended() bool { return closed(j.process.Gone()) }

func (j *job) state() string {
	switch {
	case !j.ended():
		return "running"
	case j.stopped.Load():
		return "stopped"
	case j.process.LeftOrphans():
		return "the shell gave " + j.process.Wait().String() + ", and all that it started has ended"
	default:
		return j.process.Wait().String()
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
