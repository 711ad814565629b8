package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
	"lathe/internal/window"
)

// mostParallel bounds the calls of one reply that run at once.
const mostParallel = 16

// batch runs the calls of one reply. Each starts once the earlier calls that it
// conflicts with have ended, and one that only reads does not wait for the reply to end.
type batch struct {
	*Turn
	ctx   context.Context
	calls []*call
	slots chan struct{}
	// committed is the number of the reply's blocks up to the last call started
	// early. Held says that some call must wait, and so all those after it.
	committed int
	held      bool
	// logged is closed once the reply is in the log, where results must follow it.
	logged chan struct{}
}

type call struct {
	outcome
	tool  *tool.Tool
	title string
	// touches is the effects with their links resolved.
	touches []tool.Effect
	// flaw is why the call cannot run at all, and skipped why it should not after those before it.
	flaw, skipped error
	done          chan struct{}
}

func (o outcome) runsCommand() bool {
	return slices.ContainsFunc(o.effects, func(e tool.Effect) bool { return e.Action == tool.Run })
}

func (o outcome) mayChangeFiles() bool {
	return slices.ContainsFunc(o.effects, func(e tool.Effect) bool { return e.Action == tool.Write || e.Action == tool.Run && !e.ReadOnly })
}

// outcome is a call and its result.
type outcome struct {
	llm.Block
	effects []tool.Effect
	result  tool.Result
}

func newBatch(ctx context.Context, t *Turn) *batch {
	return &batch{Turn: t, ctx: ctx, slots: make(chan struct{}, mostParallel), logged: make(chan struct{})}
}

func (b *batch) observer() llm.Observer {
	return llm.Observer{
		Delta: func(d llm.Delta) {
			b.Emit(protocol.Delta{Phase: d.Phase, Index: d.Index, Block: d.Block, Text: d.Text})
			switch {
			case d.Phase == llm.ReplyBegins:
				b.held = false
			case d.Phase == llm.BlockEnds && d.Block.Kind == llm.KindCall && !b.held:
				c := b.prepare(d.Block)
				b.held = c.flaw != nil || !onlyReads(c.effects) || d.Behind
				if !b.held {
					b.committed = d.Index + 1
					b.start(c)
				}
			}
		},
		Retry:     func(r llm.Retry) { b.Emit(window.Retrying(r)) },
		Committed: func() bool { return b.committed > 0 },
	}
}

// finish runs the calls that have not started, and waits for all of them.
func (b *batch) finish(reply *llm.Reply) []outcome {
	close(b.logged)
	var rest []*call
	for i, block := range reply.Blocks {
		if block.Kind != llm.KindCall || i < b.committed {
			continue
		}
		c := b.prepare(block)
		// Arguments that the limit cut may still parse, so the last call is never trusted.
		if i == len(reply.Blocks)-1 && (reply.Stop == llm.StopLength || reply.Stop == llm.StopWindow) {
			c.flaw = fmt.Errorf("your reply reached the output limit inside this call's arguments, so it did not run and nothing was written. Do the work in smaller calls")
		}
		rest = append(rest, c)
		if slices.ContainsFunc(c.effects, func(e tool.Effect) bool { return e.Delegates }) {
			b.delegating.Add(1)
		}
		if c.mayChangeFiles() {
			b.changing.Add(1)
		}
	}
	defer b.delegating.Store(0)
	for _, c := range rest {
		b.start(c)
	}
	outcomes := make([]outcome, len(b.calls))
	for i, c := range b.calls {
		<-c.done
		outcomes[i] = c.outcome
	}
	return outcomes
}

func (b *batch) prepare(block llm.Block) *call {
	block = b.resolve(block)
	c := &call{outcome: outcome{Block: block}, done: make(chan struct{})}
	if block.Text != "" {
		c.flaw = fmt.Errorf("the arguments are not one valid JSON object, so nothing was run. They began: %s", textfile.Head(block.Text, 200))
		return c
	}
	found, err := b.find(b.ctx, block.Name)
	if err != nil {
		c.flaw = err
		return c
	}
	c.tool = b.constrain(found)
	if found.Added { // its schema was not known until now
		c.Input = found.Conform(c.Input)
	}
	// The gate prepares the call again when its time comes, and reports an error then.
	if prepared, err := c.tool.Prepare(c.Input); err == nil {
		c.title = prepared.Title
		c.effects = b.Gate.Refine(prepared.Effects)
	} else {
		c.effects = []tool.Effect{{Action: tool.External}}
	}
	return c
}

func (b *batch) start(c *call) {
	earlier := slices.Clip(b.calls)
	c.touches, b.calls = resolved(c.effects), append(b.calls, c)
	blocks := func(other *call) bool { return conflict(other.touches, c.touches) }
	announce := sync.OnceFunc(func() { b.Emit(started(c.Block, c.tool, c.title, c.effects)) })
	if !slices.ContainsFunc(earlier, blocks) {
		announce() // here, so that calls which run at once are shown in the model's order
	}
	go func() {
		defer close(c.done)
		for _, other := range slices.Backward(earlier) { // by the time the latest has ended, most others have
			if blocks(other) {
				<-other.done
			}
		}
		if c.runsCommand() {
			c.skipped = b.failedEdit(earlier)
		}
		b.slots <- struct{}{}
		announce()
		if c.mayChangeFiles() {
			b.changing.Add(-1)
		}
		c.result = b.run(c)
		<-b.slots
		<-b.logged
		b.record(c)
	}()
}

// failedEdit is the reason to skip a command, if there is one. The model wrote it for files that it has not got.
// An edit that was denied is the gate's matter, which decides each call by itself.
func (b *batch) failedEdit(earlier []*call) error {
	for _, other := range earlier {
		if called := b.Tool(other.Name); called == nil || called.Does != tool.Write {
			continue
		}
		<-other.done
		if other.result.IsError && !b.wasDenied(other.ID) {
			edit := strings.TrimSuffix(other.Name+" of "+other.title, " of ")
			return fmt.Errorf("the %s earlier in this reply failed. Mend that, and send the command again with it", edit)
		}
	}
	return nil
}

func (b *batch) run(c *call) tool.Result {
	if c.flaw != nil {
		return tool.Failure("%v", c.flaw)
	}
	if b.ctx.Err() != nil {
		return tool.Failure("Not run: the turn was interrupted before this call started.")
	}
	if c.skipped != nil {
		return tool.Failure("Not run: %v.", c.skipped)
	}
	if err := b.Log.Err(); err != nil {
		return tool.Failure("Not run: %v", err)
	}
	return b.pass(b.ctx, guard.Request{
		Tool: c.tool, ID: c.ID, Input: c.Input,
		Progress: func(tail string) { b.Emit(protocol.CallProgress{ID: c.ID, Tail: tail}) },
		Started:  func() { b.Log.Append(conversation.Record{Started: c.ID}) },
	})
}

// mostLoggedFiles keeps a command that changes a whole project from swelling the log.
const mostLoggedFiles = 100

func (b *batch) record(c *call) {
	record := &conversation.Result{
		ID: c.ID, Content: append([]llm.Block{llm.Text(c.result.Text + c.result.Context)}, c.result.Media...),
		IsError: c.result.IsError, Summary: c.result.Summary, Skill: c.result.Skill,
	}
	for _, change := range c.result.Changes {
		record.Changed = append(record.Changed, b.Workspace().Rel(change.Path))
	}
	for _, file := range c.result.Files[:min(len(c.result.Files), mostLoggedFiles)] {
		file.Path = b.Workspace().Rel(file.Path) // the project may be moved
		record.Files = append(record.Files, file)
	}
	record.MoreFiles = len(c.result.Files) - len(record.Files)
	b.Log.Append(conversation.Record{Result: record})
	b.Emit(Ended(c.ID, c.result))
}
