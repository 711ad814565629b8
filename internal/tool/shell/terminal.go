package shell

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/sys/console"
	"lathe/internal/sys/proc"
)

// Lend gives the user's own terminal to work, and returns when that has.
type Lend func(ctx context.Context, work func(keyboard, display *os.File) error) error

// terminal is a command's. The model sees it as a screen; the user's own commands have none, and are passed through.
type terminal struct {
	*console.Console
	screen *screen
	closed chan struct{}

	mu      sync.Mutex
	output  *buffer
	written int64
	// midLine says that the output does not end in a newline, as after a prompt.
	midLine bool
	// display is the user's terminal while it is lent.
	display io.Writer
	// pending is what was typed since the last Enter.
	pending string
	// seen is the rows of the screen that the model was last given.
	seen string
}

func openTerminal(output *buffer, forModel bool) (t *terminal, err error) {
	t = &terminal{output: output, closed: make(chan struct{})}
	t.mu.Lock() // until the screen is there
	defer t.mu.Unlock()
	if t.Console, err = console.Open(columns, rows, outputOf{t}); err == nil && forModel {
		t.screen = newScreen(output, t.Console)
	}
	return t, err
}

// outputOf takes what the command writes. The terminal's own Write types.
type outputOf struct{ *terminal }

func (t outputOf) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written += int64(len(p))
	t.midLine = p[len(p)-1] != '\n'
	if t.screen != nil {
		t.screen.draw(p)
		return len(p), nil
	}
	if t.display != nil {
		_, _ = t.display.Write(p)
	}
	return t.output.Write(p)
}

// closeAfter waits for a process, if one was started.
func (t *terminal) closeAfter(process *proc.Process) {
	defer close(t.closed)
	if process != nil {
		<-process.Gone()
	}
	t.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen != nil {
		t.screen.close()
	}
}

// lineWith puts text after what is on the line already, so that a command cannot get past the gate in pieces.
func (t *terminal) lineWith(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending + strings.ReplaceAll(text, "\r", "\n")
}

func (t *terminal) wouldCut(text string) bool {
	lines := strings.FieldsFunc(t.lineWith(text), func(r rune) bool { return r < ' ' && r != '\t' })
	return !t.TakesKeys() && slices.ContainsFunc(lines, func(line string) bool { return len(line) > console.LongestLine })
}

func (t *terminal) typeIn(text string) error {
	line := t.lineWith(text)
	t.mu.Lock()
	t.pending = line[strings.LastIndexAny(line, "\n\x03")+1:]
	keys := t.screen.keys(text)
	t.mu.Unlock()
	_, err := t.Write([]byte(keys))
	return err
}

func (j *job) hasScreen() bool { return j.terminal != nil && j.terminal.screen != nil }

// screenText is empty unless the command has a screen.
func (j *job) screenText() string {
	if !j.hasScreen() {
		return ""
	}
	j.terminal.mu.Lock()
	defer j.terminal.mu.Unlock()
	return j.terminal.screen.text()
}

// written counts the command's output so far.
func (j *job) written() int64 {
	if j.terminal == nil {
		return j.output.size()
	}
	j.terminal.mu.Lock()
	defer j.terminal.mu.Unlock()
	return j.terminal.written
}

// withoutSeen drops from the start of output the rows that the last result ended with, if the program has
// only added to them, as a debugger does. A screen that was redrawn, or is an editor's, is given whole.
func (t *terminal) withoutSeen(output, screen string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen := t.seen
	t.seen = screen[:strings.LastIndexByte(screen, '\n')+1] // the last row is the prompt, which is typed on
	if t.screen.isFull() {
		return output
	}
	return strings.TrimPrefix(output, seen)
}

// patience is how long a program must have been idle to count as waiting for input.
// The surer the terminal's state makes that, the shorter. It is zero if nothing suggests it.
func (t *terminal) patience() time.Duration {
	t.mu.Lock()
	midLine := t.midLine
	t.mu.Unlock()
	switch {
	case t.BeingRead():
		return 30 * time.Millisecond
	case t.TakesKeys():
		return 100 * time.Millisecond
	case midLine:
		return 2 * time.Second
	case t.screen != nil: // a server, or a program that waits in silence
		return 10 * time.Second
	}
	return 0
}

// watchTerminal gives the times at which to ask whether the command waits for input, and the question.
func (j *job) watchTerminal() (looks <-chan time.Time, waits func() bool) {
	if j.terminal == nil {
		return nil, nil
	}
	var activity proc.Activity
	written := j.written()
	idleSince := time.Now()
	sampled := time.Time{}
	return time.Tick(10 * time.Millisecond), func() bool {
		j.outputTap.Flush()
		patience := j.terminal.patience()
		if now := j.written(); now != written || patience == 0 {
			written, idleSince = now, time.Now()
			return false
		}
		if time.Since(sampled) < patience/4 { // a reading goes through every process
			return false
		}
		before := activity
		activity = j.process.Activity()
		sampled = time.Now()
		if activity.Running || activity.Spent != before.Spent {
			idleSince = sampled
		}
		return time.Since(idleSince) >= patience
	}
}

// lendTerminal puts the user at the command's terminal, until it ends or they press Ctrl+B.
func (j *job) lendTerminal(ctx context.Context, lend Lend) outcome {
	t, left := j.terminal, false
	show := func(display io.Writer) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.display = display
		if display != nil {
			_, _ = io.WriteString(display, j.output.peek())
		}
	}
	const ctrlB = "\x02" // an editor or a pager keeps that key
	backgrounds := func(keys []byte) bool { return string(keys) == ctrlB && !onFullScreen(j.output.peek()) }
	err := lend(ctx, func(keyboard, display *os.File) (err error) {
		show(display)
		defer show(nil)
		defer j.outputTap.Flush()
		left, err = t.Relay(keyboard, display, j.process.Exited(), backgrounds)
		return err
	})
	switch {
	case closed(j.process.Exited()):
		return exited
	case err == nil && left:
		return detached
	}
	return interrupted
}
