package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// ask puts a question to the host's permission callback, which is the only way
// that the SDKs have to be asked. No answer is a denial.
func (s *server) ask(ctx context.Context, asked protocol.Asked) {
	raw, err := s.host.Request(ctx, canUseTool(asPermission(asked)))
	response := gjson.ParseBytes(raw)
	answer := protocol.Answer{ID: asked.ID}
	answer.Allow = response.Get("behavior").Str == "allow"
	answer.Message = response.Get("message").Str
	if err != nil {
		answer.Message = "The program that runs lathe could not be asked: " + err.Error()
	}
	// The host edits a plan, and answers questions, as it would change any input.
	if input := response.Get("updatedInput"); len(input.Map()) > 0 {
		answer.Input = json.RawMessage(input.Raw)
		answer.Plan = input.Get("plan").Str
		answer.Answers = map[string]string{}
		for question, value := range input.Get("answers").Map() {
			answer.Answers[question] = value.String()
		}
	}
	for _, update := range response.Get("updatedPermissions").Array() {
		if err := s.permit(update); err != nil {
			answer.Verdict = protocol.Verdict{Message: "The permission update failed: " + err.Error()}
		}
	}
	_ = s.session.Submit(answer) // it may have been withdrawn
	if response.Get("interrupt").Bool() {
		_ = s.session.Submit(protocol.Interrupt{})
	}
}

func asPermission(asked protocol.Asked) *protocol.Permission {
	switch {
	case asked.Plan != nil:
		p := asked.Plan
		return &protocol.Permission{CallID: p.CallID, Tool: p.Tool, Input: llm.JSON(object{"plan": p.Text}), Reason: "the plan needs approval"}
	case asked.Questions != nil:
		q := asked.Questions
		return &protocol.Permission{CallID: q.CallID, Tool: q.Tool, Input: llm.JSON(object{"questions": q.List}), Reason: "the model has a question"}
	default:
		return asked.Permission
	}
}

func canUseTool(p *protocol.Permission) object {
	suggestions := []object{}
	for _, rule := range p.Rules {
		name, content, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
		suggestions = append(suggestions, object{
			"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": []object{{"toolName": name, "ruleContent": content}},
		})
	}
	return object{
		"subtype": "can_use_tool", "tool_name": p.Tool, "input": p.Input, "tool_use_id": p.CallID,
		"decision_reason": strings.TrimSpace(p.Reason + " " + p.Warning), "permission_suggestions": suggestions,
	}
}

func (s *server) permit(update gjson.Result) error {
	change := protocol.Permit{Behavior: update.Get("behavior").Str}
	switch kind := update.Get("type").Str; kind {
	case "setMode":
		return s.setMode(update.Get("mode").Str)
	case "addDirectories":
		for _, dir := range update.Get("directories").Array() {
			change.Folders = append(change.Folders, dir.Str)
		}
	case "addRules":
		change.Save = strings.HasSuffix(update.Get("destination").Str, "Settings")
		for _, rule := range update.Get("rules").Array() {
			text := rule.Get("toolName").Str
			if content := rule.Get("ruleContent").Str; content != "" {
				text += "(" + content + ")"
			}
			change.Rules = append(change.Rules, text)
		}
	default:
		return fmt.Errorf("lathe does not support %q", kind)
	}
	return s.session.Submit(change)
}

func (s *server) setMode(mode string) error {
	return s.session.Submit(protocol.SetMode{Mode: protocol.Mode(mode)})
}
