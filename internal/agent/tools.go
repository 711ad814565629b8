package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
	"lathe/internal/window"
)

// Has reports whether the agent was given a tool.
func (a *Agent) Has(t *tool.Tool) bool { return a.Scope.Permits(t) && a.OwnTools.Has(t) }

// Offers reports whether the agent has a tool, and no rule denies all of it.
func (a *Agent) Offers(t *tool.Tool) bool { return a.Has(t) && !a.Gate.Hides(t) }

// Lists reports whether a tool is described to a model with this window.
func (a *Agent) Lists(t *tool.Tool, tokens int) bool {
	if t.Optional && window.Small(tokens) && !a.Scope.Tools.Chosen() {
		return false
	}
	return (t.Listed == nil || t.Listed()) && a.Offers(t) && a.suitsModel(t)
}

// suitsModel gives a model that writes patches the tool for that in place of those that it replaces, and any other model those.
func (a *Agent) suitsModel(t *tool.Tool) bool {
	client := a.Model().Client
	if client == nil || !client.Model.WritesPatches() {
		return t.Joins == nil
	}
	return !slices.ContainsFunc(a.tools, func(other *tool.Tool) bool { return other.Replaces(t) && a.Offers(other) })
}

// Listed gives the tools to describe to a model with this window.
func (a *Agent) Listed(tokens int) (specs []llm.ToolSpec) {
	for _, t := range a.tools {
		if a.Lists(t, tokens) {
			specs = append(specs, t.ToolSpec)
		}
	}
	return specs
}

// CanWrite reports whether an agent in a scope could change the project.
func (a *Agent) CanWrite(scope Scope) bool {
	return !scope.ReadOnly && slices.ContainsFunc(a.equipment, func(t *tool.Tool) bool { return t.Does != "" && scope.Permits(t) })
}

// Tool gives one of the agent's own by any of its names, or nil.
func (a *Agent) Tool(name string) *tool.Tool {
	for _, t := range a.tools {
		// The gate refuses a tool that a rule names, but not one that only shares the powers of such tools.
		if t.Named(name) && (t.Needs == nil || !a.Gate.Hides(t)) {
			return t
		}
	}
	return nil
}

// find gives the tool for a call, or says what to call instead.
func (a *Agent) find(ctx context.Context, name string) (*tool.Tool, error) {
	if t := a.Tool(name); t != nil {
		return t, nil
	}
	for _, p := range a.parts {
		if p.FindTool == nil {
			continue
		}
		t, err := p.FindTool(ctx, name)
		if err != nil {
			return nil, err
		}
		if t != nil && a.Has(t) {
			return t, nil
		}
	}
	var names []string
	for _, spec := range a.Listed(a.WindowSize()) {
		names = append(names, spec.Name)
	}
	return nil, fmt.Errorf("there is no tool named %q. The tools are: %s", name, strings.Join(names, ", "))
}

// resolve gives the call that a call stands for, under its tool's own names. That is nearly always itself.
func (a *Agent) resolve(call llm.Block) llm.Block {
	if call.Kind != llm.KindCall {
		return call
	}
	t := a.Tool(call.Name)
	if t == nil && !strings.HasPrefix(call.Name, "mcp__") {
		t = a.Tool(llm.ToolNamed(a.Listed(a.WindowSize()), call.Name))
	}
	if t == nil {
		return call
	}
	if !t.Named(call.Name) {
		call.Name = t.Name
	}
	call.Input = t.Conform(call.Input)
	if t.Forward != nil {
		if name, arguments := t.Forward(call.Input); name != "" {
			call.Name, call.Input = name, arguments
		}
	}
	return call
}

// Call makes a call on the agent's behalf. Its scope and the gate apply as they do to the model's own.
func (t *Turn) Call(ctx context.Context, name string, args any) tool.Result {
	found, err := t.find(ctx, name)
	if err != nil {
		return tool.Failure("%v", err)
	}
	return t.CallAs(ctx, llm.NewCallID(), found, llm.JSON(args))
}

// CallAs is Call for a given tool, as part of the call with this id.
func (t *Turn) CallAs(ctx context.Context, id string, called *tool.Tool, input json.RawMessage) tool.Result {
	return t.pass(ctx, guard.Request{Tool: t.constrain(called), ID: id, Input: input})
}

// CallInView is CallAs for a new call, with the events that show it to the user.
func (t *Turn) CallInView(ctx context.Context, called *tool.Tool, args any) tool.Result {
	block := llm.Block{ID: llm.NewCallID(), Name: called.Name, Input: llm.JSON(args)}
	t.Emit(Started(block, called))
	result := t.CallAs(ctx, block.ID, called, block.Input)
	t.Emit(Ended(block.ID, result))
	return result
}

// pass takes a call through the gate, under the turn's scope.
func (t *Turn) pass(ctx context.Context, req guard.Request) tool.Result {
	scope := t.Scope()
	req.Workspace = scope.Workspace
	req.Grants = scope.Grants
	req.Origin = t.Checkpoints()
	for _, patterns := range append(scope.Tools.Patterns(req.Tool), t.OwnTools.Patterns(req.Tool)...) {
		req.Limits = append(req.Limits, t.Gate.ParseGrants("an agent's tools", patterns))
	}
	for _, p := range t.parts {
		if p.Hooks != nil {
			req.Hooks = p.Hooks(t)
		}
	}
	req.Audit = func(decision guard.Decision) {
		t.root.Log.Append(conversation.Record{Decision: llm.JSON(decision)})
		if !decision.Allowed {
			t.noteDenial(protocol.Denial{Tool: req.Tool.Name, CallID: req.ID, Reason: decision.Reason, Input: req.Input})
		}
	}
	result, effects := t.Gate.Run(ctx, req)
	for _, p := range t.parts {
		if p.AfterCall != nil && effects != nil {
			p.AfterCall(ctx, t, effects, &result)
		}
	}
	return result
}

// constrain holds a tool to the turn's scope, which can allow less than the gate does.
func (t *Turn) constrain(original *tool.Tool) *tool.Tool {
	constrained := *original
	constrained.Prepare = func(input json.RawMessage) (call tool.Call, err error) {
		defer t.survive(original, &err)
		scope := t.Scope()
		if !scope.Permits(original) {
			return call, fmt.Errorf("a skill in use rules out %s for this turn", original.Name)
		}
		call, err = original.Prepare(input)
		if err != nil {
			return call, err
		}
		var lock chan struct{}
		if (scope.ReadOnly || scope.WriteLock != nil) && t.Gate.Changes(call.Effects) {
			if scope.ReadOnly {
				return tool.Call{}, errors.New("you may only read, and this call may change something; nothing was run")
			}
			lock = scope.WriteLock
		}
		return t.shield(original, call, lock), nil
	}
	return &constrained
}

// shield makes a call survive a panic, and hold a lock if there is one.
func (t *Turn) shield(called *tool.Tool, call tool.Call, lock chan struct{}) tool.Call {
	shielded := call
	if call.Preview != nil {
		shielded.Preview = func() (_ []tool.Change, err error) {
			defer t.survive(called, &err)
			return call.Preview()
		}
	}
	shielded.Run = func(ctx context.Context, grant tool.Grant) (_ tool.Result, err error) {
		defer t.survive(called, &err)
		if lock != nil {
			release, err := Acquire(ctx, lock)
			if err != nil {
				return tool.Result{}, errors.New("the call was interrupted before it ran")
			}
			defer release()
		}
		return call.Run(ctx, grant)
	}
	return shielded
}

// survive, when deferred, turns a tool's panic into its error.
func (t *Turn) survive(called *tool.Tool, err *error) {
	fault := recover()
	if fault == nil {
		return
	}
	t.Session.WarnOnce(fmt.Sprintf("The tool %s failed through a fault in lathe: %v", called.Name, fault))
	*err = fmt.Errorf("%s failed through a fault in lathe, and may have had part of its effect: %v", called.Name, fault)
}
