package hooks

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"

	"lathe/internal/agent"
	"lathe/internal/extend/hook"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
)

// The statusLine command runs at most once in lineRest, for at most lineTimeout.
const (
	lineRest    = 300 * time.Millisecond
	lineTimeout = 5 * time.Second
)

type statusLine struct {
	agent *agent.Agent
	hooks *Hooks
	due   chan struct{}

	mu sync.Mutex
	// input is the command's next stdin, and text its last output.
	input []byte
	text  string
}

// StatusLine runs the user's statusLine command after each turn, and when its input changes.
func (h *Hooks) StatusLine(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	l := &statusLine{agent: a, hooks: h, due: make(chan struct{}, 1)}
	a.Background(l.keep)
	return agent.Parts{Status: l.status, AfterTurn: func(*agent.Turn, *protocol.TurnEnded) { l.schedule() }}
}

func (l *statusLine) schedule() {
	select {
	case l.due <- struct{}{}:
	default:
	}
}

func (l *statusLine) status(status *protocol.Status) {
	dollars, _ := status.Cost()
	used := 100 * status.Used / max(status.Window, 1)
	input := l.hooks.commonInput(l.agent)
	input["model"] = fields{"id": status.Model, "display_name": status.Model}
	input["workspace"] = fields{"current_dir": status.Root, "project_dir": status.Root}
	input["cost"] = fields{"total_cost_usd": dollars}
	input["context_window"] = fields{"used_percentage": used, "remaining_percentage": 100 - used, "context_window_size": status.Window}
	encoded := llm.JSON(input)

	l.mu.Lock()
	defer l.mu.Unlock()
	status.Line = l.text
	if !bytes.Equal(encoded, l.input) {
		l.input = encoded
		l.schedule()
	}
}

func (l *statusLine) keep(ctx context.Context) {
	for {
		select {
		case <-l.due:
		case <-ctx.Done():
			return
		}
		l.update(ctx)
		select {
		case <-time.After(lineRest):
		case <-ctx.Done():
		}
	}
}

func (l *statusLine) update(ctx context.Context) {
	l.mu.Lock()
	input, old := l.input, l.text
	l.mu.Unlock()
	text := l.run(ctx, input)
	if text == old {
		return
	}
	l.mu.Lock()
	l.text = text
	l.mu.Unlock()
	l.agent.Session.StatusChanged()
}

func (l *statusLine) run(ctx context.Context, input []byte) string {
	var setting struct{ Command string }
	cfg := l.agent.Settings.Config()
	if _, err := cfg.Get("statusLine", &setting); err != nil {
		l.agent.Session.WarnOnce(err.Error())
	}
	if setting.Command == "" || hook.Disabled(cfg, "") {
		return ""
	}
	root := cfg.Dirs.Root
	for layer := range cfg.All("statusLine") {
		root = layer.Project
		break
	}
	command := proc.Command{Argv: usershell.Line(setting.Command), Dir: root, Env: []string{"CLAUDE_PROJECT_DIR=" + root}, Stdin: bytes.NewReader(input)}
	l.hooks.main.Load().updateTranscript()
	out, err := l.hooks.Supervisor.Run(ctx, command, lineTimeout)
	failed := err != nil || out.Code != 0 && len(out.Stdout) == 0
	if failed && ctx.Err() == nil {
		l.agent.Session.WarnOnce("The statusLine command `" + setting.Command + "` failed or took over " + lineTimeout.String() + ".")
	}
	text := l.agent.Gate.Mask(textfile.Printable(string(out.Stdout)))
	return strings.TrimRight(textfile.Head(text, 4000), "\r\n")
}
