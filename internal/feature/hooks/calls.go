package hooks

import (
	"context"
	"encoding/json"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/extend/hook"
	"lathe/internal/guard"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/tool"
	"lathe/internal/tool/shell"
)

// callHooks implements guard.Hooks for the calls of one turn.
type callHooks struct {
	*agentHooks
	turn *agent.Turn
}

func (c callHooks) BeforeCall(ctx context.Context, req guard.Request) guard.Advice {
	outcome := c.fireCall(ctx, hook.PreToolUse, req, nil)
	if outcome.Halt != "" {
		return guard.Advice{Behavior: rule.Deny, Reason: outcome.Halt}
	}
	return guard.Advice{Behavior: rule.Behavior(outcome.Decision), Reason: outcome.Reason, Input: outcome.Input, Context: outcome.Context}
}

func (c callHooks) OnPermission(ctx context.Context, req guard.Request) guard.Advice {
	outcome := c.fireCall(ctx, hook.PermissionRequest, req, nil)
	return guard.Advice{Behavior: rule.Behavior(outcome.Decision), Reason: outcome.Reason, Input: outcome.Input}
}

func (c callHooks) OnAsk(req guard.Request) {
	c.notify("permission_prompt", "lathe needs your permission to use "+req.Tool.Name)
}

func (c callHooks) AfterCall(ctx context.Context, req guard.Request, result tool.Result) guard.Advice {
	event := hook.PostToolUse
	if result.IsError {
		event = hook.PostToolUseFailure
	}
	outcome := c.fireCall(ctx, event, req, &result)
	advice := guard.Advice{Output: outcome.Output}
	if said := strings.TrimSpace(outcome.Reason + "\n" + outcome.Context); said != "" {
		advice.Context = "The user's " + event + " hook says:\n" + said
	}
	return advice
}

func (c callHooks) fireCall(ctx context.Context, name string, req guard.Request, result *tool.Result) hook.Outcome {
	if req.Tool.Split != nil {
		return c.fireEach(ctx, name, req, result)
	}
	event := hook.Event{Name: name, Subjects: req.Tool.GuardedNames()}
	event.If = func(text string) bool {
		matched, err := c.turn.Gate.Matches(req, text)
		if err != nil {
			c.turn.Session.WarnOnce(`The "if" of a ` + name + " hook: " + err.Error())
		}
		return matched
	}
	outcome := c.fire(ctx, event, func() fields {
		input := callInput(req)
		switch {
		case result == nil:
		case result.IsError:
			input["error"], input["is_interrupt"] = result.Text, ctx.Err() != nil
		default:
			input["tool_response"] = toolResponse(req, result)
		}
		return input
	})
	if err := halt(outcome); err != nil {
		c.turn.Stop(err)
	}
	return outcome
}

// callInput describes a call as the one of Claude Code's that a hook was written for.
func callInput(req guard.Request) fields {
	name := req.Tool.Name
	args := withAbsolutePaths(req)
	if req.Tool.Restate != nil {
		name = req.Tool.CountsAs
		args = req.Tool.Restate(args)
	}
	input := fields{"tool_name": name, "tool_input": args, "tool_use_id": req.ID}
	if name == "Bash" {
		input["cwd"] = commandFolder(req)
	}
	return input
}

// commandFolder is where a call's command runs, which an earlier cd may have moved.
func commandFolder(req guard.Request) string {
	call, _ := req.Tool.Prepare(req.Input) // a call that cannot be prepared has no effects
	for _, effect := range call.Effects {
		if effect.Action == tool.Run {
			return effect.Dir
		}
	}
	return req.Workspace.Root
}

// withAbsolutePaths gives a call's arguments as hooks expect them. Tools decode
// names without regard to case, so a hook sees each under its usual spelling too.
func withAbsolutePaths(req guard.Request) json.RawMessage {
	var args map[string]json.RawMessage
	if req.Tool.Added || json.Unmarshal(req.Input, &args) != nil {
		return req.Input
	}
	var usual struct {
		Command      *string `json:"command"`
		FilePath     *string `json:"file_path"`
		NotebookPath *string `json:"notebook_path"`
	}
	_ = json.Unmarshal(req.Input, &usual) // a value of another type stays as it is
	if usual.Command != nil {
		args["command"] = llm.JSON(usual.Command)
	}
	if usual.FilePath != nil {
		args["file_path"] = llm.JSON(req.Workspace.Abs(*usual.FilePath))
	}
	if usual.NotebookPath != nil {
		args["notebook_path"] = llm.JSON(req.Workspace.Abs(*usual.NotebookPath))
	}
	return llm.JSON(args)
}

// toolResponse has the result's text, and the fields that hooks commonly read.
func toolResponse(req guard.Request, result *tool.Result) fields {
	response := fields{"success": true, "content": result.Text}
	if req.Tool.Does == tool.Run {
		response["stdout"] = shell.Output(result.Text)
		response["stderr"] = ""
		response["interrupted"] = false
	}
	if len(result.Changes) > 0 {
		response["filePath"] = result.Changes[0].Path
	}
	return response
}
