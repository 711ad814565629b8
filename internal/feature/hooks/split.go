package hooks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/extend/hook"
	"lathe/internal/guard"
	"lathe/internal/tool"
)

// fireEach shows hooks a call of a tool that joins others as the calls that it
// amounts to, so that a hook which guards or formats one file at a time works as written.
func (c callHooks) fireEach(ctx context.Context, name string, req guard.Request, result *tool.Result) (all hook.Outcome) {
	var decisions []string
	for _, call := range req.Tool.Split(req.Input) {
		part, asTool := req, *req.Tool
		if own := c.turn.Tool(call.Name); own != nil {
			asTool = *own
		}
		asTool.Name = call.Name
		asTool.Aliases = []string{req.Tool.Name}
		asTool.Joins = nil
		asTool.Split = nil
		part.Tool, part.Input = &asTool, call.Input
		outcome := c.fireCall(ctx, name, part, resultFor(part, result))
		if outcome.Input != nil {
			outcome.Decision = "deny"
			outcome.Reason = "it asks for other arguments, which cannot be put into a call of " + req.Tool.Name + ": " + string(outcome.Input)
		}
		decisions = append(decisions, outcome.Decision)
		all.Reason = strings.TrimSpace(all.Reason + "\n" + outcome.Reason)
		all.Context = strings.TrimSpace(all.Context + "\n" + outcome.Context)
		all.Halt, all.Output = cmp.Or(all.Halt, outcome.Halt), cmp.Or(all.Output, outcome.Output)
	}
	// To allow one file is not to allow the others.
	for _, decision := range []string{"deny", "ask", "", "allow"} {
		if slices.Contains(decisions, decision) {
			all.Decision = decision
			break
		}
	}
	return all
}

// resultFor narrows a result to the file of one part.
func resultFor(part guard.Request, result *tool.Result) *tool.Result {
	if result == nil {
		return nil
	}
	path := part.Workspace.Abs(gjson.GetBytes(part.Input, "file_path").Str)
	narrowed := *result
	narrowed.Changes = slices.DeleteFunc(slices.Clone(result.Changes), func(change tool.Change) bool { return change.Path != path })
	return &narrowed
}
