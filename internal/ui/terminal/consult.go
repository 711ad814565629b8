package terminal

import (
	"fmt"
	"strings"

	"lathe/internal/protocol"
)

// reviewPlan asks about a plan until the user has settled it. Body is what to show of it, if that has changed.
func (m *model) reviewPlan(id string, plan protocol.Plan, body string) {
	const edit = "edit"
	choice := protocol.Choice{Title: "Start on this plan?", Body: body, Other: true, OtherLabel: "No, and say what to change"}
	for _, mode := range plan.Modes {
		choice.Options = append(choice.Options, protocol.Option{Value: string(mode), Label: approvalIn(mode)})
	}
	choice.Options = append(choice.Options, protocol.Option{Value: edit, Label: "Edit the plan first"})

	d := choiceDialog(choice)
	d.reply = func(picked []string, words string, ok bool) {
		answer := protocol.Answer{ID: id, Plan: plan.Text}
		switch {
		case ok && words != "":
			answer.Message = words
		case !ok || len(picked) == 0:
			answer.Stop = true
		case picked[0] == edit:
			m.dismiss(id)
			m.editPlan(id, plan)
			return
		default:
			answer.Allow = true
			answer.Mode = protocol.Mode(picked[0])
		}
		m.settle(answer)
	}
	m.present(id, d, true)
}

func approvalIn(mode protocol.Mode) string {
	switch mode {
	case protocol.ModeAcceptEdits:
		return "Yes, and accept its edits"
	case protocol.ModeDefault:
		return "Yes, and ask before each edit"
	default:
		return "Yes, in " + string(mode) + " mode"
	}
}

func (m *model) editPlan(id string, plan protocol.Plan) {
	before := strings.TrimSpace(plan.Text)
	m.editText("lathe-plan-*.md", before+"\n", func(edited string, err error) {
		m.report(err)
		edited = strings.TrimSpace(edited)
		if err != nil || edited == "" || edited == before {
			m.reviewPlan(id, plan, "")
			return
		}
		plan.Text = edited
		m.reviewPlan(id, plan, edited)
	})
}

// askQuestions asks the first of the model's questions that has no answer yet, and then the next.
func (m *model) askQuestions(id string, questions []protocol.Question, answers map[string]string) {
	q := questions[len(answers)]
	choice := protocol.Choice{Title: q.Question, Multiple: q.MultiSelect, Other: true}
	if len(questions) > 1 {
		choice.Title += fmt.Sprintf(" (%d of %d)", len(answers)+1, len(questions))
	}
	for _, option := range q.Options {
		choice.Options = append(choice.Options, protocol.Option{Value: option.Label, Label: option.Label, Detail: option.Description})
	}
	d := choiceDialog(choice)
	d.reply = func(picked []string, words string, ok bool) {
		if !ok { // Esc means stop, here as everywhere
			m.settle(protocol.Answer{ID: id, Answers: answers, Stop: true})
			return
		}
		answers[q.Question] = strings.Join(withWords(picked, words), ", ")
		if len(answers) < len(questions) {
			m.dismiss(id)
			m.askQuestions(id, questions, answers)
			return
		}
		m.settle(protocol.Answer{ID: id, Verdict: protocol.Verdict{Allow: true}, Answers: answers})
	}
	m.present(id, d, true)
}
