package guard

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// typed decides input to a program that is running already. It stays where that program is, whatever is decided.
func (v *verdict) typed(ctx context.Context, effect tool.Effect) {
	rules, into := v.policy.rules, effect.Into
	program := v.parse(ctx, tool.Effect{Target: into.Command, Dir: effect.Dir, Shell: effect.Shell, PowerShell: effect.PowerShell})
	isShell := len(program.Commands) > 0 && program.Commands[len(program.Commands)-1].IsShell()
	v.mayWriteAnywhere = !into.Sandboxed // a sandboxed one is covered until it ends
	v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Named(b, []string{rule.Input}, into.Command) }, "")

	// Nearly any program can be made to start a command, so outside the sandbox all input is read as one.
	var lines []*cmdline.Line
	if isShell || !into.Sandboxed {
		lines = v.restrictTyped(ctx, effect)
	}
	switch {
	case v.bypassed(), strings.Trim(effect.Target, "\x03") == "": // Ctrl+C only stops something
	case v.mode == protocol.ModePlan:
		v.askToLeavePlan()
	case into.Sandboxed && (v.mode == protocol.ModeAuto || v.policy.alwaysSandboxed):
		if v.behavior == rule.Allow { // a deny or ask rule keeps its own reason
			v.reason = "the program runs in the sandbox"
		}
	case v.allowedBy(rules.Tool(rule.Allow, v.names()...), rules.Named(rule.Allow, []string{rule.Input}, into.Command)):
	case isShell && strings.HasSuffix(effect.Target, "\n") && isPlain(effect.Target) && v.ruledWhole(ctx, lines[0]):
	case isShell:
		v.ask("", "it runs a command in `%s`", abridge(into.Command))
	default:
		v.ask(inputRule(into.Command), "it types into `%s`, which can do whatever you can", abridge(into.Command))
	}
}

// restrictTyped applies the deny and ask rules to the text as a whole, and to each line, since a shell goes on after one that it cannot read.
func (v *verdict) restrictTyped(ctx context.Context, effect tool.Effect) (lines []*cmdline.Line) {
	const mostLines = 200
	texts := strings.FieldsFunc(effect.Target, func(r rune) bool { return r < ' ' && r != '\t' })
	for _, text := range append([]string{effect.Target}, texts[:min(len(texts), mostLines)]...) {
		line := v.parse(ctx, tool.Effect{Target: text, Dir: effect.Dir, Shell: effect.Shell})
		v.restrict(func(b rule.Behavior) *rule.Rule { return v.policy.rules.Catches(b, line) }, "the input")
		for _, c := range line.Commands {
			v.restrictCommand(c, false)
		}
		lines = append(lines, line)
	}
	return lines
}

// isPlain is false of text that a shell's line editor would turn into other text.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' || r == 0x7f || r == '!' || r == '^' })
}

// ruledWhole reports whether a rule covers each command. The list of those that only read
// does not count, since nothing here knows which folder the shell is in by now.
func (v *verdict) ruledWhole(ctx context.Context, line *cmdline.Line) bool {
	return line.Err == nil && line.Opaque == "" && len(line.Commands) > 0 && !slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool {
		return !c.Suspected && (len(c.Redirects) > 0 || !v.allowedBy(v.ruleFor(ctx, c)))
	})
}

func inputRule(command string) string {
	if strings.ContainsAny(command, "\n*[()") {
		return ""
	}
	return rule.Input + "(" + strings.TrimSpace(command) + ")"
}
