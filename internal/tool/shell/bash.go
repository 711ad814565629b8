package shell

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
	"lathe/internal/sys/wording"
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
	"tty": {"type": "boolean", "description": "For a program that you will type into"},
	"dangerouslyDisableSandbox": {"type": "boolean", "description": "Only after the sandbox blocked it"}
}, "required": ["command"]}`

type bashArgs struct {
	Command     string  `json:"command"`
	Description string  `json:"description"` // for front ends
	Timeout     float64 `json:"timeout"`
	Background  bool    `json:"run_in_background"`
	Terminal    bool    `json:"tty"`
	Unsandboxed bool    `json:"dangerouslyDisableSandbox"`

	// lend is set for a command that may have the user's own terminal.
	lend Lend
	// typed is set for the user's own command.
	typed bool
}

func (s *Shell) bashTool() *tool.Tool {
	description := strings.NewReplacer("{shell}", usershell.Name(), "{output}", strconv.Itoa(maxResult)).Replace(bashDescription)
	schema := fmt.Sprintf(bashSchema, s.opts.DefaultTimeout.Milliseconds(), s.opts.MaxTimeout.Milliseconds())
	return tool.New("Bash", description, schema, s.prepare).With(tool.Traits{Does: tool.Run, CountsAs: "Bash", Restate: s.withoutAliases})
}

// withoutAliases shows hooks the line that will run, so that one which blocks "git push" blocks "gp" too.
func (s *Shell) withoutAliases(input json.RawMessage) json.RawMessage {
	profile, _ := s.User.Ready() // the gate has waited for it
	line := gjson.GetBytes(input, "command").String()
	if expanded := profile.Expand(line); expanded != line {
		input, _ = sjson.SetBytes(input, "command", expanded)
	}
	return input
}

func (s *Shell) prepare(a bashArgs) (tool.Call, error) {
	if strings.TrimSpace(a.Command) == "" {
		return tool.Call{}, errors.New("the command is empty")
	}
	if strings.ContainsRune(a.Command, 0) {
		return tool.Call{}, errors.New(`a command cannot hold a NUL byte; write it as \0 for printf`)
	}
	// The command runs in the folder that the gate was shown.
	dir, lost := s.workingDir()
	if lost != "" && !a.typed && !choosesItsFolder(a.Command) { // its relative paths would name other files
		return tool.Call{}, fmt.Errorf("the working folder %s no longer exists, so nothing was run. Start the command with cd and an absolute path, such as the project's: %s", lost, dir)
	}
	return tool.Call{
		Title: title(a.Command),
		Effects: []tool.Effect{{
			Action: tool.Run, Target: a.Command, Dir: dir, Shell: s.User, PowerShell: usershell.IsPowerShell(),
			Unsandboxed: a.Unsandboxed, Background: a.Background, Terminal: a.Terminal, Pipefail: s.opts.Pipefail,
		}},
		Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
			result, err := s.run(ctx, a, dir, lost, g)
			if err != nil {
				return tool.Result{}, fmt.Errorf("the command did not start: %w", err)
			}
			return result, nil
		},
	}, nil
}

// choosesItsFolder reports whether a line starts with a cd to an absolute path.
func choosesItsFolder(line string) bool {
	rest, isCd := strings.CutPrefix(strings.TrimSpace(line), "cd ")
	path := strings.TrimLeft(rest, ` "'`)
	return isCd && (filepath.IsAbs(path) || strings.HasPrefix(path, "/")) // Git Bash has the second kind on Windows
}

// PrepareTyped prepares a line that the user typed. With lend, it gets their terminal when it waits for input.
func (s *Shell) PrepareTyped(line string, lend Lend) (tool.Call, error) {
	return s.prepare(bashArgs{Command: line, lend: lend, typed: true})
}

func title(command string) string {
	command = strings.TrimSpace(command)
	first, _, _ := strings.Cut(command, "\n")
	first = textfile.Head(first, 200)
	if first != command {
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
	j, err := s.start(ctx, a, dir, g)
	if err != nil {
		return tool.Result{}, err
	}
	var notes []string
	if lost != "" {
		s.setDir(dir)
		notes = append(notes, fmt.Sprintf("The working folder %s no longer exists, so this started in the project root.", lost))
	}
	if a.Background {
		if a.Timeout > 0 { // models give one to servers too, which must not be stopped
			notes = append(notes, "The timeout does not apply in the background: it runs until it ends or KillBash stops it.")
		}
		state := "running as " + s.adopt(j)
		return tool.Result{
			Text: tool.WithNotes("", append(notes, state)...), Context: "\nBashOutput gets its output or waits for it.",
			Summary: state, Lingers: j.process.Gone(),
		}, nil
	}

	timeout := s.opts.DefaultTimeout
	if a.Timeout > 0 {
		timeout = s.limit(a.Timeout)
	}
	var result tool.Result
	end := s.await(ctx, j, timeout, g)
	if a.lend != nil && end == waiting {
		end = j.lendTerminal(ctx, a.lend)
	}
	if a.Terminal && end == timedOut { // it may only be waiting in a way that lathe cannot tell
		end = waiting
	}
	switch end {
	case exited:
		status := j.process.Wait()
		result.IsError = status.Code != 0
		result.Summary = status.String()
		notes = append(notes, status.String())
		notes = append(notes, s.carryOver(j, status, g)...)
		if j.lingers() {
			notes = append(notes, "It left processes running, as "+s.adopt(j)+" for BashOutput and KillBash.")
		}
	case waiting:
		result.Summary = "running as " + s.adopt(j)
		result.Context = "\nBashInput types into it."
		notes = append(notes, result.Summary)
	case detached:
		result.Summary = "running as " + s.adopt(j)
		notes = append(notes, "The user moved it to the background, where it is "+result.Summary+".")
	case timedOut:
		j.stop()
		result.IsError = true
		result.Summary = "timed out after " + timeout.String()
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
	result.Text = tool.WithNotes(text, notes...)
	result.Summary += cut
	return result, nil
}

// carryOver keeps the folder and the variables that a command left, for the next.
func (s *Shell) carryOver(j *job, status proc.Status, g tool.Grant) (notes []string) {
	if missing := s.User.Confined(); status.Code != 0 && !g.Sandboxed && len(missing) > 0 {
		notes = append(notes, "This ran outside the sandbox, so without what commands in it had exported: "+wording.List(missing, 8)+".")
	}
	end, said := j.ending()
	if !said {
		return notes
	}
	exported, tooLarge := s.User.Keep(end.before, end.after, g.Approved)
	if len(tooLarge) > 0 {
		notes = append(notes, "Later commands will not get "+wording.List(tooLarge, 8)+": too large for a program's environment. Use a file.")
	}
	s.maskCredentials(slices.DeleteFunc(exported, func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return strings.Contains(j.command, value) // the model knows what the line spells out
	}))
	if dir := s.named(end.dir); dir != j.dir {
		s.setDir(dir)
		notes = append(notes, "The working folder is now "+dir+".")
	}
	return notes
}

// maskCredentials tells the filter of variables that lathe was not started with.
func (s *Shell) maskCredentials(variables []string) {
	if s.ws.Secrets != nil {
		s.ws.Secrets.AddEnviron(variables)
	}
}

// outcome is why the wait for a foreground command ended.
type outcome int

const (
	exited outcome = iota
	waiting
	detached
	timedOut
	interrupted
)

func (s *Shell) await(ctx context.Context, j *job, timeout time.Duration, g tool.Grant) outcome {
	detach := make(chan struct{})
	s.mu.Lock()
	s.foreground[j] = detach
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.foreground, j)
	}()
	deadline := time.After(timeout)
	ticks := time.Tick(tick)
	progress := s.progress(j, g)
	looks, waits := j.watchTerminal()
	for {
		select {
		case <-j.process.Exited():
			return exited
		case <-detach:
			return detached
		case <-deadline:
			return timedOut
		case <-ctx.Done():
			return interrupted
		case <-ticks:
			progress()
		case <-looks:
			if waits() {
				return waiting
			}
		}
	}
}

// Output is what a command that succeeded wrote, without the tool's remark on that.
func Output(result string) string {
	return strings.TrimRight(strings.TrimSuffix(result, "[exit code 0]"), "\n")
}
