package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/sys/textfile"
)

// Outcome is what an event's hooks said, taken together. The zero value changes nothing.
type Outcome struct {
	// Decision is "allow", "ask" or "deny", the strictest that any hook gave. Exit
	// code 2 and "block" are a deny; what that means depends on the event.
	Decision, Reason string
	// Input replaces a call's arguments, and Output its result.
	Input  json.RawMessage
	Output *string
	// Context is for the model.
	Context string
	// Halt, if set, is why the turn must end.
	Halt string
}

// Blocked reports whether the decision is a deny.
func (o *Outcome) Blocked() bool { return o.Decision == "deny" }

func (o *Outcome) decide(decision, reason string) {
	strictness := []string{"", "allow", "ask", "deny"}
	if slices.Index(strictness, decision) > slices.Index(strictness, o.Decision) {
		o.Decision, o.Reason = decision, ""
	}
	if decision == o.Decision {
		o.Reason = join(o.Reason, reason)
	}
}

func join(a, b string) string { return strings.TrimSpace(a + "\n" + strings.TrimSpace(b)) }

// output is the JSON that a hook may print.
type output struct {
	Continue                  *bool
	StopReason, SystemMessage string
	Decision, Reason          string
	// These belong under hookSpecificOutput, and are often written beside it.
	PermissionDecision, PermissionDecisionReason, AdditionalContext string

	HookSpecificOutput struct {
		AdditionalContext                            string
		PermissionDecision, PermissionDecisionReason string
		UpdatedInput                                 json.RawMessage
		UpdatedToolOutput, UpdatedMCPToolOutput      json.RawMessage
		Decision                                     struct {
			Behavior, Message string
			UpdatedInput      json.RawMessage
		}
	}
}

// adoptMisplaced moves fields from the top level to where they belong. A misplaced approval stays without effect.
func (said *output) adoptMisplaced() {
	specific := &said.HookSpecificOutput
	specific.AdditionalContext = cmp.Or(specific.AdditionalContext, said.AdditionalContext)
	if specific.PermissionDecision == "" && said.PermissionDecision != "allow" {
		specific.PermissionDecision = said.PermissionDecision
		specific.PermissionDecisionReason = said.PermissionDecisionReason
	}
}

// check finds a misspelt decision, which would otherwise let through what it was meant to stop.
func (said *output) check() error {
	for _, field := range [][3]string{
		{"decision", said.Decision, "block, approve"},
		{"permissionDecision", said.HookSpecificOutput.PermissionDecision, "allow, ask, deny, defer"},
		{"decision.behavior", said.HookSpecificOutput.Decision.Behavior, "allow, deny"},
	} {
		if name, value, known := field[0], field[1], field[2]; value != "" && !slices.Contains(strings.Split(known, ", "), value) {
			return fmt.Errorf("its %s is %q, which is none of %s", name, value, known)
		}
	}
	return nil
}

// heed adds one hook's reply to the outcome, and tells the user what is for them.
func (r *Runner) heed(o *Outcome, h *Hook, got reply) {
	stdout := bytes.TrimSpace(textfile.Unmark(got.stdout))
	stderr := strings.TrimSpace(textfile.Printable(string(got.stderr)))
	var said output
	structured := bytes.HasPrefix(stdout, []byte("{")) && json.Valid(stdout)
	if structured {
		if err := json.Unmarshal(stdout, &said); err != nil { // the other fields are still read
			got.err = fmt.Errorf("its output has a field of the wrong type: %w", err)
		}
		said.adoptMisplaced()
		got.err = cmp.Or(got.err, said.check())
		r.apply(o, h, &said)
	} else if refusal, found := refusalAmidText(h, stdout); found {
		r.notice(fmt.Sprintf("The %s hook `%s` prints other text beside its JSON, so only a refusal in it has effect.", h.Event, h))
		o.decide(refusal.Decision, refusal.Reason)
		o.Halt = cmp.Or(o.Halt, refusal.Halt)
	} else if bytes.HasPrefix(stdout, []byte(`{"`)) && bytes.HasSuffix(stdout, []byte("}")) && got.code == 0 && !h.speaksPlainly() {
		got.err = cmp.Or(got.err, errors.New("its output is not valid JSON, so any decision in it has no effect"))
	}
	switch {
	case got.code == 2 && (h.Event == PermissionRequest || h.Event == Notification || h.Event == StopFailure):
	case got.code == 2 && (h.Event == SessionStart || h.Event == SessionEnd || h.Event == SubagentStart || h.Event == PostCompact):
		r.notice(fmt.Sprintf("The %s hook `%s` says: %s", h.Event, h, stderr))
	case got.code == 2 && (stderr != "" || !o.Blocked()):
		o.decide("deny", cmp.Or(stderr, said.Reason, fmt.Sprintf("`%s` exited with code 2", h)))
	case got.err != nil || got.code != 0 && !structured:
		why := strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", got.code, textfile.Tail(stderr, 500)), ": ")
		if got.err != nil {
			why = got.err.Error()
		}
		failure := fmt.Sprintf("The %s hook `%s` failed: %s", h.Event, h, why)
		r.notice(failure)
		if h.OnFailure == "block" || h.Func != nil && h.Event == PreToolUse {
			o.decide("deny", failure)
		} else if got.unstarted && h.Event == PreToolUse { // it may be all that guards the call
			o.decide("ask", failure)
		}
	case !structured && h.speaksPlainly():
		o.Context = join(o.Context, textfile.Printable(string(stdout)))
	}
}

// speaksPlainly reports whether output that is not JSON is for the model.
func (h *Hook) speaksPlainly() bool {
	return h.Event == UserPromptSubmit || h.Event == UserPromptExpansion || h.Event == SessionStart
}

func (r *Runner) apply(o *Outcome, h *Hook, said *output) {
	specific := &said.HookSpecificOutput
	if said.SystemMessage != "" {
		r.notice(said.SystemMessage)
	}
	if said.Continue != nil && !*said.Continue {
		o.Halt = strings.TrimSuffix(fmt.Sprintf("a %s hook stopped the turn: %s", h.Event, said.StopReason), ": ")
	}
	o.Context = join(o.Context, specific.AdditionalContext)
	if said.Decision == "block" {
		o.decide("deny", said.Reason)
	}
	var input json.RawMessage
	switch h.Event {
	case PreToolUse:
		if said.Decision == "approve" {
			o.decide("allow", said.Reason)
		}
		if specific.PermissionDecision == "defer" { // lathe cannot put a call off, and must not just run it
			specific.PermissionDecision = "ask"
		}
		o.decide(specific.PermissionDecision, cmp.Or(specific.PermissionDecisionReason, said.SystemMessage))
		input = specific.UpdatedInput
	case PermissionRequest:
		o.decide(specific.Decision.Behavior, specific.Decision.Message)
		input = specific.Decision.UpdatedInput
	case PostToolUse:
		for _, raw := range []json.RawMessage{specific.UpdatedMCPToolOutput, specific.UpdatedToolOutput} {
			if text := string(raw); text != "" && text != "null" {
				_ = json.Unmarshal(raw, &text) // a string loses its quotes; other values stay as written
				o.Output = &text
			}
		}
	}
	if bytes.HasPrefix(input, []byte("{")) {
		o.Input = input
	}
}
