package bestof

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/guard/replica"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed try.md
var briefing string

const (
	// mostSteps bounds a try's replies, unless --max-turns does.
	mostSteps = 200
	// leadTime is the longest that a try waits for another to fill the prompt cache.
	leadTime = 30 * time.Second
)

// try is one agent's go at the request.
type try struct {
	number int
	// name is what the user called the model, if they named one.
	name  string
	model llm.Model
	// copy is nil once it has been merged. Copied lists its files as they were at first.
	copy   *replica.Replica
	copied []walk.Entry
	// unmounted says that its commands see the copy at its own path, with these variables.
	unmounted bool
	variables []string
	// leader, if set, is an earlier try on the same model. Its cached is closed once its first request is over.
	leader     *try
	cached     chan struct{}
	noteCached func()

	ended   protocol.TurnEnded
	report  string
	changes []change
	// written are the files that its tools named, which are merged even if they are ignored.
	written []string
}

func newTry(ctx context.Context, t *agent.Turn, number int, name string) (_ *try, err error) {
	client := t.Model().Client
	if name != "" {
		if client, err = t.Models.Beside(ctx, client, name); err != nil {
			return nil, err
		}
	}
	try := &try{number: number, name: name, model: client.Model, cached: make(chan struct{})}
	try.noteCached = sync.OnceFunc(func() { close(try.cached) })
	if try.copy, err = replica.Make(ctx, t.Workspace().Root, t.Gate.Copies(), fmt.Sprintf("try %d", number)); err != nil {
		return nil, err
	}
	try.unmounted = t.Gate.CanMount() != nil
	if try.unmounted {
		try.variables, err = try.copy.StandAlone()
	}
	if err == nil {
		try.copied, err = walk.List(ctx, try.copy.Tree(), walk.Options{Stat: true})
	}
	if err != nil {
		try.copy.Remove()
		return nil, err
	}
	return try, nil
}

func (try *try) briefing() string {
	if try.unmounted {
		return strings.Replace(briefing, "which is at its usual path.", "in which your commands start. Give them relative paths: one that names the project's own path is refused.", 1)
	}
	return briefing
}

func (try *try) sharesCacheWith(other *try) bool { return try.model.ID == other.model.ID }

// parts equip the try's own agent.
func (try *try) parts() agent.Parts {
	steps := 0
	return agent.Parts{
		BeforeStep: func(context.Context, *agent.Turn) error {
			steps++
			if steps > 1 {
				try.noteCached()
			}
			return nil
		},
		BeforeStop: func(_ context.Context, _ *agent.Turn, final string) (bool, error) {
			try.noteCached()
			try.report = final
			return false, nil
		},
	}
}

func (try *try) String() string {
	return fmt.Sprintf("Try %d, on %s, %s", try.number, try.model.ID, try.summary())
}

func (try *try) summary() string {
	if try.ended.Outcome != protocol.Done {
		why, _, _ := strings.Cut(try.ended.Error, "\n")
		return "dropped: " + strings.TrimSuffix(why, ":")
	}
	return fmt.Sprintf("finished in %s, with %s changed", wording.Count(try.ended.Steps, "turn"), wording.Count(len(try.changes), "file"))
}

// run is a try's one turn. It starts from the conversation as it stands, the goal included, and so shares its cache.
func (c *contest) run(ctx context.Context, t *agent.Turn, try *try) {
	defer try.noteCached()
	callID := llm.NewCallID()
	watched := t.Session.Abilities().Dialogs
	if watched {
		t.Emit(protocol.CallStarted{ID: callID, Tool: "Try", Title: fmt.Sprintf("%d, on %s", try.number, try.model.ID), Action: string(tool.Use)})
	}
	if try.leader != nil {
		select {
		case <-try.leader.cached:
		case <-time.After(leadTime):
		}
	}

	spec := try.specFor(t, callID)
	c.running.Store(spec.Log, try)
	defer c.running.Delete(spec.Log)
	child := t.NewChild(spec)
	turn := child.NewTurn(ctx, callID)
	try.ended = turn.Run(func(ctx context.Context) error {
		if err := turn.ChooseModel(ctx); err != nil {
			return err
		}
		turn.Window.Remind(strings.TrimSpace(try.briefing()))
		return turn.Loop(ctx)
	})
	if problems := try.ended.Problems; len(problems) > 0 && try.ended.Outcome == protocol.Done {
		try.ended.Outcome = protocol.Failed
		try.ended.Error = fmt.Sprintf("it left %s: %s", wording.Count(len(problems), "new error"), problems[0])
	}
	try.written = child.Log.State().Changed
	if err := child.Close(""); err != nil { // which stops its commands, before its files are read
		t.Warn("A try's log could not be saved: " + err.Error())
	}
	try.changes = try.findChanges(context.WithoutCancel(ctx), t)

	if watched {
		t.Emit(protocol.CallEnded{ID: callID, Text: cmp.Or(try.ended.Error, try.report), Summary: try.summary(), IsError: try.ended.Outcome != protocol.Done})
	} else {
		t.Emit(protocol.Notice{Text: try.String() + "."})
	}
}

func (try *try) specFor(t *agent.Turn, callID string) agent.Spec {
	id := uuid.NewString()
	own := t.Workspace()
	spec := t.Spec
	spec.MaxSteps = cmp.Or(spec.MaxSteps, mostSteps)
	spec.Scope = t.Scope().Child(callID)
	spec.Scope.Model = cmp.Or(try.name, spec.Scope.Model)
	ws := own.Sibling(id[:8])
	ws.Copy = paths.Resolve(try.copy.Tree())
	ws.Shared = try.copy.Shared
	ws.Unmounted = try.unmounted
	ws.Variables = try.variables
	spec.Scope.Workspace = ws
	state := t.Log.State()
	state.Changed = nil
	spec.Log = conversation.New(filepath.Join(t.Log.Folder(), id+".jsonl"), id, own.Root)
	spec.Log.Append(conversation.Record{Restate: &conversation.Restate{Reason: conversation.Branched, State: state}})
	return spec
}
