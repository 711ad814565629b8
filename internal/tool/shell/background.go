package shell

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/task"
	"lathe/internal/tool"
)

// maxJobs is how many background commands can run at once, and how many are remembered.
const maxJobs = 32

var (
	//go:embed output.md
	outputDescription string
	//go:embed kill.md
	killDescription string
)

// Neither schema requires its id, since each alias has its own name for it.
const (
	outputSchema = `{"type": "object", "properties": {
		"bash_id": {"type": "string"},
		"timeout": {"type": "integer", "description": "ms to wait for its end, or for filter to match"},
		"filter": {"type": "string", "description": "Regex; other lines go to a file"}
	}}`
	killSchema = `{"type": "object", "properties": {"shell_id": {"type": "string"}}}`
)

type jobArgs struct {
	BashID  string  `json:"bash_id"`
	ShellID string  `json:"shell_id"`
	TaskID  string  `json:"task_id"`
	Filter  string  `json:"filter"`
	Block   *bool   `json:"block"`
	Timeout float64 `json:"timeout"`
}

func (a jobArgs) id() string { return cmp.Or(a.BashID, a.ShellID, a.TaskID) }

// patience follows TaskOutput, the caller of task_id, in waiting unless told not to.
func (a jobArgs) patience() (ms float64) {
	switch {
	case a.Block != nil && !*a.Block:
		return 0
	case a.Timeout <= 0 && (a.Block != nil || a.TaskID != ""):
		return 30_000
	default:
		return a.Timeout
	}
}

func (s *Shell) outputTool() *tool.Tool {
	t := tool.New("BashOutput", outputDescription, outputSchema, func(a jobArgs) (tool.Call, error) {
		var filter *regexp.Regexp
		if a.Filter != "" {
			var err error
			if filter, err = regexp.Compile("(?m)" + a.Filter); err != nil {
				return tool.Call{}, fmt.Errorf("filter: %w", err)
			}
		}
		return s.jobCall(a.id(), filter, func(ctx context.Context, j *job, g tool.Grant) error {
			s.watch(ctx, j, s.limit(a.patience()), filter, g)
			return nil
		}), nil
	})
	t.Aliases = []string{"TaskOutput"}
	return t
}

func (s *Shell) killTool() *tool.Tool {
	t := tool.New("KillBash", killDescription, killSchema, func(a jobArgs) (tool.Call, error) {
		return s.jobCall(a.id(), nil, func(_ context.Context, j *job, _ tool.Grant) error {
			j.stop()
			return nil
		}), nil
	})
	t.Aliases = []string{"KillShell", "TaskStop"}
	return t
}

// jobCall acts on a job, then gives its state and new output.
func (s *Shell) jobCall(id string, filter *regexp.Regexp, act func(context.Context, *job, tool.Grant) error) tool.Call {
	return tool.Call{
		Title:   id,
		Effects: []tool.Effect{{Action: tool.Session, Target: "job " + id}},
		Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
			j, err := s.find(id)
			if err != nil {
				return tool.Result{}, err
			}
			if err := act(ctx, j, g); err != nil {
				return tool.Result{}, err
			}
			state := task.Running // taken first, so that no output comes after a reported end
			if j.ended() {
				state = j.state()
				j.told.Store(true)
			}
			text, cut := s.collect(j, filter)
			note := id + ": " + state
			if j.hasScreen() && state == task.Running {
				state = "running as " + id
				note = state
			}
			if text == "" {
				note += "; no new output"
			}
			return tool.Result{Text: tool.WithNotes(text, note), Summary: state + cut}, nil
		},
	}
}

// watch waits until j ends, its unread output matches filter, or time is up.
func (s *Shell) watch(ctx context.Context, j *job, patience time.Duration, filter *regexp.Regexp, g tool.Grant) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ticks := time.Tick(tick)
	progress := s.progress(j, g)
	for fresh := true; ; fresh = progress() {
		// Matching masked text keeps a filter from testing guesses at a secret.
		if fresh && filter != nil && filter.MatchString(s.clean(j.output.peek()+j.screenText())) {
			return
		}
		select {
		case <-j.process.Gone():
			return
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// adopt lists j as a background command and returns its id.
func (s *Shell) adopt(j *job) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.jobs, (*job).ended); i >= 0 && len(s.jobs) >= maxJobs {
		s.jobs = slices.Delete(s.jobs, i, i+1)
	}
	s.lastID++
	j.id = "bash_" + strconv.Itoa(s.lastID)
	s.jobs = append(s.jobs, j)
	if s.OnBackground != nil {
		s.OnBackground(task.Task{ID: j.id, Title: title(j.command), State: j.state, Output: func() string { return s.recent(j) }, Stop: j.stop})
	}
	go func() {
		j.lingers() // for its state
		<-j.process.Gone()
		if s.OnEnd != nil {
			s.OnEnd()
		}
	}()
	return j.id
}

func (s *Shell) running() int {
	return len(slices.DeleteFunc(s.Jobs(), func(j Job) bool { return !j.Running }))
}

func (s *Shell) find(id string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var known []string
	for _, j := range s.jobs {
		if j.id == id {
			return j, nil
		}
		known = append(known, fmt.Sprintf("%s (%s): %s", j.id, title(j.command), j.state()))
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("no background command has the id %q; there are none, and none outlives lathe", id)
	}
	return nil, fmt.Errorf("no background command has the id %q; these exist:\n%s", id, strings.Join(known, "\n"))
}
