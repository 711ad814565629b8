package shell

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
	"lathe/internal/task"
	"lathe/internal/tool"
)

// job is one command and everything that it started.
type job struct {
	id        string // given when it goes to the background
	command   string
	dir       string
	sandboxed bool
	process   *proc.Process
	// terminal is nil unless it has one.
	terminal *terminal

	driver    *driver
	output    buffer
	outputTap *proc.Tap

	stopped atomic.Bool
	// outlived says that something went on after the shell.
	outlived atomic.Bool
	told     atomic.Bool // the model knows that it has ended
}

// runAndReport is the end of bash's driver. The line reaches eval byte for byte. On descriptor 3 go
// the variables before it, those after it, and the working folder as printDir gives it.
// The trap reports after "exit" or "set -e". The last line does so if the command has set a trap of its own.
// The blank line resets bash's parser, which a command that ends in a backslash leaves unready for "{".
func runAndReport(printDir string) string {
	report := `{ set +ex; command printf '\0'; command export -p; command printf '\0'; ` + printDir + `; } 2>/dev/null >&3`
	return `__lathe_exit() ` + report + `; trap '{ __lathe_exit; } 2>/dev/null' EXIT; export -p >&3; eval "$__lathe_line" 3>&-` + "\n\n" +
		`{ set -- $?; __lathe_exit; exec 3>&- >&-; exit "$1"; } >&3 2>/dev/null`
}

// noEditor accepts a commit's message as it is. It fails a rebase's list, which would be accepted with nothing edited.
const noEditor = `edit() { case $1 in *git-rebase-todo) echo "Nothing can edit the list of commits: set tty, or GIT_SEQUENCE_EDITOR." >&2; return 1;; esac; }; edit`

// variables keep programs from waiting on a pager and, with no terminal, on an editor or a prompt.
func variables(t *terminal) []string {
	env := []string{"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "AWS_PAGER=", "GPG_TTY="}
	switch {
	case t == nil:
		return append(env, "GIT_EDITOR="+noEditor, "EDITOR=false", "VISUAL=false", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	case t.screen != nil: // the model's terminal is not the user's, and it cannot reach an editor that opens a window
		return append(env, "TERM=xterm-256color", "GIT_EDITOR=vi", "EDITOR=vi", "VISUAL=vi")
	}
	return env
}

func (s *Shell) start(ctx context.Context, a bashArgs, dir string, g tool.Grant) (*job, error) {
	j := &job{command: a.Command, dir: dir, sandboxed: g.Sandboxed}
	script, err := s.script(ctx, a, g)
	if err != nil {
		return nil, err
	}
	if j.driver, err = newDriver(script); err != nil {
		return nil, err
	}
	defer func() { j.driver.started(j.process) }()
	if err := j.openOutput(a); err != nil {
		return nil, err
	}
	defer j.outputTap.Release()

	command := j.driver.command(s.program(), j.terminal != nil)
	command.Dir = s.ws.Disk(dir)
	command.Env = variables(j.terminal)
	command.Withhold = g.Withhold
	command.Stdout, command.Stderr = j.outputTap.File, j.outputTap.File
	command.Argv = g.Wrap(command.Argv, command.Dir)
	if s.Env != nil {
		command.Env = append(command.Env, s.Env()...)
	}
	command.Env = append(command.Env, g.Variables...)
	if j.terminal != nil {
		j.terminal.Attach(&command, !g.TakesTerminal)
	}
	j.process, err = s.sup.Start(command)
	if j.terminal != nil {
		go j.terminal.closeAfter(j.process)
	}
	return j, err
}

func (j *job) openOutput(a bashArgs) (err error) {
	if !a.Terminal && a.lend == nil {
		j.outputTap, err = proc.NewTap(&j.output)
		return err
	}
	if j.terminal, err = openTerminal(&j.output, a.lend == nil); err == nil {
		j.outputTap = j.terminal.Tap
	}
	return err
}

// script holds the command, after the user's aliases, functions and variables.
// Those are set by the shell itself, so that they cannot steer the programs that build the sandbox.
func (s *Shell) script(ctx context.Context, a bashArgs, g tool.Grant) (string, error) {
	profile := s.User.Profile(ctx)
	if err := ctx.Err(); err != nil {
		return "", err
	}
	s.maskProfile.Do(func() { s.maskCredentials(profile.Variables()) })
	withhold := g.Withhold
	if withhold == nil {
		withhold = func(string) bool { return false }
	}
	line := profile.Expand(a.Command)
	text := s.User.SetUp(profile, line, g.Sandboxed, withhold)
	if usershell.IsPowerShell() { // whose pipelines always fail if one of their commands does
		return text + "$__lathe_line = " + usershell.QuotePowerShell(line), nil
	}
	text += "__lathe_line=" + usershell.Quote(line)
	if s.opts.Pipefail {
		text += "\ncommand set -o pipefail 2>/dev/null"
	}
	if a.lend != nil { // or the shell's end would hang up on "server &"
		text += "\ntrap '' HUP"
	}
	return text, nil
}

// ending is what a shell was left with. Before and after are its variables, as it lists them.
type ending struct{ before, after, dir string }

// ending is false if the shell did not say, as after "exec".
func (j *job) ending() (ending, bool) {
	parts := strings.Split(j.driver.report(), "\x00")
	if len(parts) != 3 || !filepath.IsAbs(parts[2]) {
		return ending{}, false
	}
	return ending{parts[0], parts[1], filepath.Clean(strings.TrimSuffix(parts[2], "\n"))}, true
}

// lingers reports whether something outlives the shell by more than the moment
// that the end of a pipeline or a process substitution takes.
func (j *job) lingers() bool {
	if j.process.LeftOrphans() && !j.awaitEnd() {
		j.outlived.Store(true)
	}
	return j.outlived.Load()
}

// awaitEnd gives a job whose shell has exited a moment to end, and reports whether it has.
func (j *job) awaitEnd() bool {
	select {
	case <-j.process.Gone():
		return true
	case <-time.After(tick / 2):
		return false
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
		return task.Running
	case j.stopped.Load():
		return "stopped"
	case j.outlived.Load():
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
