package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// tick is how often a running command's output is looked at.
const tick = 100 * time.Millisecond

//go:embed bash.md
var bashDescription string

const bashSchema = `{"type": "object", "properties": {
	"command": {"type": "string"},
	"description": {"type": "string", "description": "A few words for the user"},
	"timeout": {"type": "integer", "description": "ms; default %d, at most %d"},
	"run_in_background": {"type": "boolean"},
	"dangerouslyDisableSandbox": {"type": "boolean", "description": "Only after the sandbox blocked it"}
}, "required": ["command"]}`

type bashArgs struct {
	Command     string  `json:"command"`
	Timeout     float64 `json:"timeout"`
	Background  bool    `json:"run_in_background"`
	Unsandboxed bool    `json:"dangerouslyDisableSandbox"`
}

func (s *Shell) bashTool() *tool.Tool {
	description := strings.Replace(bashDescription, "{output}", strconv.Itoa(maxResult), 1)
	schema := fmt.Sprintf(bashSchema, s.opts.DefaultTimeout.Milliseconds(), s.opts.MaxTimeout.Milliseconds())
	return tool.New("Bash", description, schema, func(a bashArgs) (tool.Call, error) {
		if strings.TrimSpace(a.Command) == "" {
			return tool.Call{}, errors.New("the command is empty")
		}
		if strings.ContainsRune(a.Command, 0) {
			return tool.Call{}, errors.New(`a command cannot hold a NUL byte; write it as \0 for printf`)
		}
		// The command runs in the folder that the gate was shown.
		dir, lost := s.workingDir()
		return tool.Call{
			Title:   title(a.Command),
			Effects: []tool.Effect{{Action: tool.Run, Target: a.Command, Dir: dir, Unsandboxed: a.Unsandboxed, Background: a.Background}},
			Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
				result, err := s.run(ctx, a, dir, lost, g)
				if err != nil {
					return tool.Result{}, fmt.Errorf("the command did not start: %w", err)
				}
				return result, nil
			},
		}, nil
	})
}

func title(command string) string {
	command = strings.TrimSpace(command)
	first, _, _ := strings.Cut(command, "\n")
	if first = textfile.Head(first, 200); first != command {
		return first + " …"
	}
	return command
}

// limit turns a model's milliseconds into a duration within the maximum.
func (s *Shell) limit(ms float64) time.Duration {
	return time.Duration(min(ms*float64(time.Millisecond), float64(s.opts.MaxTimeout)))
}

func (s *Shell) run(ctx context.Context, a bashArgs, dir, lost string, g tool.Grant) (tool.Result, error) {
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if a.Background {
		s.launching.Lock()
		defer s.launching.Unlock()
		if s.running() >= maxJobs {
			return tool.Result{}, fmt.Errorf("%d background commands are running; stop one with KillBash", maxJobs)
		}
	}
	j, err := s.start(a.Command, dir, g)
	if err != nil {
		return tool.Result{}, err
	}
	var notes []string
	if lost != "" {
		s.setDir(dir)
		notes = append(notes, fmt.Sprintf("The working folder %s no longer exists, so this ran in the project root.", lost))
	}
	if a.Background {
		id := s.adopt(j)
		text := "Running in the background as " + id + ". BashOutput gets its output or waits for it."
		return tool.Result{Text: tool.WithNotes(text, notes...), Summary: "running as " + id, Lingers: j.process.Gone()}, nil
	}

	timeout := s.opts.DefaultTimeout
	if a.Timeout > 0 {
		timeout = s.limit(a.Timeout)
	}
	var result tool.Result
	switch s.await(ctx, j, timeout, g) {
	case exited:
		status := j.process.Wait()
		result.IsError, result.Summary = status.Code != 0, status.String()
		notes = append(notes, status.String())
		if end, ok := j.finalDir(); ok && s.named(end) != dir {
			s.setDir(s.named(end))
			notes = append(notes, "The working folder is now "+s.named(end)+".")
		}
		if j.lingers() {
			notes = append(notes, "It left processes running, as "+s.adopt(j)+" for BashOutput and KillBash.")
		}
	case detached:
		result.Summary = "running as " + s.adopt(j)
		notes = append(notes, "The user moved it to the background, where it is "+result.Summary+".")
	case timedOut:
		j.stop()
		result.IsError, result.Summary = true, "timed out after "+timeout.String()
		notes = append(notes, "It "+result.Summary+" and was stopped. If it needs longer, raise timeout or set run_in_background.")
	case interrupted:
		j.stop()
		result.IsError, result.Summary = true, "interrupted"
		notes = append(notes, "It was interrupted and stopped before it finished.")
	}
	if j.id != "" {
		result.Lingers = j.process.Gone()
	}
	text, cut := s.collect(j, nil)
	result.Text, result.Summary = tool.WithNotes(text, notes...), result.Summary+cut
	return result, nil
}

// outcome is why the wait for a foreground command ended.
type outcome int

const (
	exited outcome = iota
	detached
	timedOut
	interrupted
)

func (s *Shell) await(ctx context.Context, j *job, timeout time.Duration, g tool.Grant) outcome {
	s.mu.Lock()
	s.foreground[j] = struct{}{}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.foreground, j)
	}()
	deadline, ticks, progress := time.After(timeout), time.Tick(tick), s.progress(j, g)
	for {
		select {
		case <-j.process.Exited():
			return exited
		case <-j.detach:
			return detached
		case <-deadline:
			return timedOut
		case <-ctx.Done():
			return interrupted
		case <-ticks:
			progress()
		}
	}
}

// Output is what a command that succeeded wrote, without the tool's remark on that.
func Output(result string) string {
	return strings.TrimRight(strings.TrimSuffix(result, "[exit code 0]"), "\n")
}
