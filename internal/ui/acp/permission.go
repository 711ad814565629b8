package acp

import (
	"context"
	"strings"

	"lathe/internal/protocol"
)

// ask puts a question to the user through the editor. No answer is a denial.
func (s *session) ask(ctx context.Context, asked protocol.Asked) {
	answer := protocol.Answer{ID: asked.ID}
	switch {
	case asked.Plan != nil:
		answer.Allow = s.review(ctx, asked.Plan)
	case asked.Questions != nil:
		answer.Answers, answer.Allow = s.inquire(ctx, asked.Questions)
	default:
		answer.Verdict = s.permit(ctx, asked.Permission)
	}
	_ = s.Submit(answer) // it may have been withdrawn
}

func (s *session) permit(ctx context.Context, p *protocol.Permission) protocol.Verdict {
	options := []object{option("allow", "Allow", "allow_once")}
	if len(p.Rules) > 0 {
		options = append(options, option("always", "Always allow "+strings.Join(p.Rules, ", "), "allow_always"))
	}
	why := strings.TrimSpace(p.Warning + "\n\nlathe asks because " + p.Reason + ".")
	call := object{
		"toolCallId": p.CallID, "title": p.Tool + " " + p.Title, "rawInput": p.Input,
		"content": append(diffs(p.Changes), object{"type": "content", "content": text(why)}),
	}
	picked := s.choose(ctx, call, options)
	return protocol.Verdict{Allow: picked == "allow" || picked == "always", Always: picked == "always"}
}

func (s *session) review(ctx context.Context, plan *protocol.Plan) (approved bool) {
	call := object{
		"toolCallId": plan.CallID, "title": "Start on this plan?", "kind": "switch_mode", "rawInput": object{"plan": plan.Text},
		"content": []object{{"type": "content", "content": text(plan.Text)}},
	}
	return s.choose(ctx, call, []object{option("allow", "Allow", "allow_once")}) == "allow"
}

// inquire asks the model's questions one by one, each as a prompt whose options are the answers.
func (s *session) inquire(ctx context.Context, questions *protocol.Questions) (answers map[string]string, answered bool) {
	answers = map[string]string{}
	for _, q := range questions.List {
		var options []object
		for _, offered := range q.Options {
			options = append(options, option("answer:"+offered.Label, offered.Label, "allow_once"))
		}
		picked := s.choose(ctx, object{"toolCallId": questions.CallID, "title": q.Question}, options)
		answers[q.Question], answered = strings.CutPrefix(picked, "answer:")
		if !answered {
			return nil, false
		}
	}
	return answers, true
}

func option(id, name, kind string) object { return object{"optionId": id, "name": name, "kind": kind} }

// choose gives the id of the option that the user picked, or none.
func (s *session) choose(ctx context.Context, call object, options []object) string {
	response, _ := s.request(ctx, "session/request_permission", object{"toolCall": call, "options": append(options, option("reject", "Reject", "reject_once"))})
	if response.Get("outcome.outcome").Str != "selected" {
		return ""
	}
	return response.Get("outcome.optionId").Str
}
