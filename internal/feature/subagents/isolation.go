package subagents

import (
	"context"
	"slices"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/guard/replica"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// privateCopy is a sub-agent's copy of its parent's files. Its own sub-agents work in it too, unless they get theirs.
type privateCopy struct {
	*replica.Replica
	// call is the id of the call that started the sub-agent, if that is known.
	call string

	mu sync.Mutex
	// written are the files that tools have named, which are merged even if they are ignored.
	written []string
}

// isolate keeps a sub-agent out of other writers' way, and gives what it must be told of that.
// It gets a copy if commands can be made to see that as the project. Otherwise the writers take turns.
func (p *parent) isolate(ctx context.Context, t *agent.Turn, scope *agent.Scope, job task) (*privateCopy, string) {
	made, err := p.makeCopy(ctx, t, job.label())
	if err != nil {
		if ctx.Err() == nil {
			t.Session.WarnOnce("Sub-agents share the project and take turns to write, since they cannot have copies: " + err.Error())
		}
		scope.WriteLock = p.writeLock
		t.ChangeScope(func(own *agent.Scope) { own.WriteLock = p.writeLock })
		return nil, "Other agents are changing this project at the same time. Touch only what your task needs, and leave their changes alone."
	}
	ws, absent := scope.Workspace, made.Unbuilt
	if ws.Copy == "" {
		ws.Shared = made.Shared
	} else {
		absent = append(absent, onlyInCopy(ws, made.Shared)...)
	}
	ws.Copy = made.Tree()
	private := &privateCopy{Replica: made, call: job.callID}
	p.copies.Store(made.Tree(), private)

	text := "You work in a private copy of the project, at its usual path. When you finish, your changes to files are merged back; commits and ignored build output are not, so do not commit. Other agents work beside you: touch only what your task needs."
	if len(absent) > 0 {
		text += " This build output was too large to copy, so build it if you need it: " + wording.List(absent, 10)
	}
	return private, text
}

func (p *parent) makeCopy(ctx context.Context, t *agent.Turn, label string) (*replica.Replica, error) {
	if err := t.Gate.CanMount(); err != nil {
		return nil, err
	}
	p.merging.RLock()
	defer p.merging.RUnlock()
	ws := t.Workspace()
	made, err := replica.Make(ctx, ws.Disk(ws.Root), t.Gate.Copies(), label)
	if err != nil {
		return nil, err
	}
	made.Project = ws.Root
	return made, nil
}

// onlyInCopy names what a copy of ws's copy left out, and cannot share with the real project either.
func onlyInCopy(ws *tool.Workspace, leftOut []string) (names []string) {
	for _, path := range leftOut {
		named := ws.Root + path[len(ws.Copy):]
		if !slices.Contains(ws.Shared, named) {
			names = append(names, ws.Rel(named))
		}
	}
	return names
}

// noteWrites remembers the files that a call has written in a copy.
func (p *parent) noteWrites(_ context.Context, _ *agent.Turn, effects []tool.Effect, _ *tool.Result) {
	for _, effect := range effects {
		if effect.Action == tool.Write {
			p.noteWritten(p.agent.Workspace().Rel(effect.Target))
		}
	}
}

func (p *parent) noteWritten(name string) {
	found, inCopy := p.copies.Load(p.agent.Workspace().Copy)
	if !inCopy {
		return
	}
	private := found.(*privateCopy)
	private.mu.Lock()
	defer private.mu.Unlock()
	private.written = append(private.written, name)
}
