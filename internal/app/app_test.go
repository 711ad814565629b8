package app_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/agent"
	"lathe/internal/app"
	"lathe/internal/extend/hook"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

func TestSubAgentsAskTheUserAndStopTogether(t *testing.T) {
	notified := make(chan string, 4)
	notify := hook.Hook{Event: hook.Notification, Matcher: "permission_prompt", Func: func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
		notified <- string(input)
		return nil, nil
	}}
	r := start(t, `call Agent {"prompt":"Be ALPHA","run_in_background":true,"subagent_type":"Explore"}
call Agent {"prompt":"Be BETA"}
---
when ^Be ALPHA
text Thinking
stall
---
when ^Be BETA
call Bash {"command":"make"}`, "", app.Spec{FrontEnd: person, Hooks: []hook.Hook{notify}})
	parents, asked, stalled := map[string]string{}, false, false
	ended := r.say("go", func(event protocol.Event) {
		switch event := event.(type) {
		case protocol.CallStarted:
			parents[event.ID] = event.Parent
		case protocol.Delta:
			stalled = stalled || event.Parent != "" && event.Block.Text == "Thinking"
		case protocol.Asked:
			asked = true
			if parents[event.Permission.CallID] == "" || !strings.Contains(<-notified, "permission to use Bash") {
				t.Errorf("asked %+v", event.Permission)
			}
		}
		if asked && stalled {
			must(t, r.Submit(protocol.Interrupt{}))
		}
	})
	if ended.Outcome != protocol.Interrupted || r.Status().Jobs != 0 {
		t.Errorf("the turn ended %s, with %d jobs", ended.Outcome, r.Status().Jobs)
	}
}

func TestACallbackThatFailsBlocksItsCall(t *testing.T) {
	failing := hook.Hook{Event: hook.PreToolUse, Matcher: "Glob", Func: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return nil, errors.New("the host is gone")
	}}
	script := "call Glob {\"pattern\":\"*\"}\n---\nexpect a hook blocked it: .*the host is gone\ntext Done."
	if ended := start(t, script, "", app.Spec{Hooks: []hook.Hook{failing}}).say("go", nil); len(ended.Denials) != 1 {
		t.Errorf("the denials are %v", ended.Denials)
	}
}

func TestTheStatusLine(t *testing.T) {
	r := start(t, "", `{"statusLine": {"type": "command", "command": "grep -o '\"display_name\":\"[a-z]*'"}}`, app.Spec{FrontEnd: person})
	for {
		if status, ok := r.next().(protocol.StatusChanged); ok && status.Line != "" {
			if status.Line != `"display_name":"claude` {
				t.Errorf("the line is %q", status.Line)
			}
			return
		}
	}
}

func TestAProgramAnswersQuestionsAndPlans(t *testing.T) {
	r := start(t, `call AskUserQuestion {"questions":[{"question":"Which?","options":[{"label":"A"},{"label":"B"}]}]}
---
expect Which\?\nB
call ExitPlanMode {"plan":"first"}
---
expect (?s)not approved.*shorter
call ExitPlanMode {"plan":"second"}
---
expect (?s)approved the plan.*third
call ExitPlanMode {"plan":"again"}
---
expect not in plan mode
text Done.`, "", app.Spec{FrontEnd: program, Mode: protocol.ModePlan})
	answers := []protocol.Answer{
		{Verdict: protocol.Verdict{Allow: true}, Answers: map[string]string{"Which?": "B"}},
		{Verdict: protocol.Verdict{Message: "shorter"}},
		{Verdict: protocol.Verdict{Allow: true}, Plan: "third"},
	}
	r.say("go", func(event protocol.Event) {
		if asked, ok := event.(protocol.Asked); ok {
			answers[0].ID = asked.ID
			must(t, r.Submit(answers[0]))
			answers = answers[1:]
		}
	})
	if mode, plan := r.Status().Mode, r.Main().Log.State().Plan; mode != protocol.ModeDefault || plan != "third" {
		t.Errorf("the mode is %s and the plan %q", mode, plan)
	}
}

func TestNobodyApprovesAHeadlessPlan(t *testing.T) {
	r := start(t, `when ^\[tools .*ExitPlanMode
reject ^\[tools .*AskUserQuestion
call ExitPlanMode {"plan":"first"}
---
expect Nobody can approve
text The plan.`, "", app.Spec{Mode: protocol.ModePlan})
	r.say("go", nil)
	if mode, plan := r.Status().Mode, r.Main().Log.State().Plan; mode != protocol.ModePlan || plan != "" {
		t.Errorf("the mode is %s and the plan %q", mode, plan)
	}
}

func TestAnInterruptReachesOnlyTheTurnBeforeIt(t *testing.T) {
	release := make(chan struct{})
	hold := hook.Hook{Event: hook.UserPromptSubmit, Func: func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil, nil
	}}
	r := start(t, "expect second\ntext Two.", "", app.Spec{Hooks: []hook.Hook{hold}})
	for _, s := range []protocol.Submission{protocol.Prompt{ID: "a", Text: "first"}, protocol.Prompt{ID: "b", Text: "second"}, protocol.Interrupt{}} {
		must(t, r.Submit(s))
	}
	first := r.finish(nil)
	must(t, r.Submit(protocol.Interrupt{Turn: "a"}))
	close(release)
	if second := r.finish(nil); first.Outcome != protocol.Interrupted || second.Outcome != protocol.Done {
		t.Errorf("the turns ended %s and %s", first.Outcome, second.Outcome)
	}
}

func TestAMessageOvertakesQueuedCommands(t *testing.T) {
	r := start(t, `call Bash {"command":"touch a"}
---
expect leave lib alone
reject for the next conversation
text Left alone.
---
expect for the next conversation
reject leave lib alone
text New.`, "", app.Spec{FrontEnd: person})
	r.say("go", func(event protocol.Event) {
		if asked, ok := event.(protocol.Asked); ok {
			for _, text := range []string{"/compact", "/no-such-command", "leave lib alone", "/clear", "for the next conversation"} {
				must(t, r.Submit(protocol.Prompt{Text: text, Steer: true}))
			}
			must(t, r.Submit(protocol.Answer{ID: asked.ID, Verdict: protocol.Verdict{Allow: true}}))
		}
	})
	var outcomes []protocol.Outcome
	for range 4 {
		outcomes = append(outcomes, r.finish(nil).Outcome)
	}
	if !slices.Equal(outcomes, []protocol.Outcome{protocol.Done, protocol.Failed, protocol.Done, protocol.Done}) {
		t.Errorf("the later turns ended %v", outcomes)
	}
}

// withTool adds a tool whose calls do what run does.
func withTool(name string, traits tool.Traits, prepare func(ws *tool.Workspace) tool.Call) []agent.Feature {
	return []agent.Feature{func(a *agent.Agent) agent.Parts {
		added := tool.New(name, "A test's own.", `{"type":"object"}`, func(struct{}) (tool.Call, error) { return prepare(a.Workspace()), nil })
		return agent.Parts{Tools: []*tool.Tool{added.With(traits)}}
	}}
}

func TestAToolThatPanicsFailsOnlyItsCall(t *testing.T) {
	for place, prepare := range map[string]func(*tool.Workspace) tool.Call{
		"prepare": func(*tool.Workspace) tool.Call { panic("boom") },
		"run": func(*tool.Workspace) tool.Call {
			return tool.Call{Run: func(context.Context, tool.Grant) (tool.Result, error) { panic("boom") }}
		},
	} {
		t.Run(place, func(t *testing.T) {
			r := start(t, "call Frail {}\n---\nexpect ^\\[error.*\\n?.*fault in lathe.*boom\ntext On.", "", app.Spec{Features: withTool("Frail", tool.Traits{}, prepare)})
			told := false
			ended := r.say("go", func(event protocol.Event) {
				notice, _ := event.(protocol.Notice)
				told = told || strings.Contains(notice.Text, "Frail failed")
			})
			if !told || ended.Text != "On." {
				t.Errorf("told: %t; the turn ended %+v", told, ended)
			}
		})
	}
}

func TestRewindByPicking(t *testing.T) {
	r := start(t, `call Bash {"command":"touch a"}
---
text One.
---
call Bash {"command":"touch b c"}
---
text Two.`, "", app.Spec{FrontEnd: person})
	var shown []string
	say := func(text string, picks ...string) {
		ended := r.say(text, func(event protocol.Event) {
			switch event := event.(type) {
			case protocol.Asked:
				answer := protocol.Answer{ID: event.ID, Verdict: protocol.Verdict{Allow: true, Always: true}}
				if event.Permission != nil {
					shown = append(shown, event.Permission.Rules...)
				} else {
					shown, answer.Picked, picks = append(shown, event.Choice.Body), picks[:1], picks[1:]
				}
				must(t, r.Submit(answer))
			case protocol.Draft:
				shown = append(shown, "draft "+event.Text)
			}
		})
		if ended.Error != "" || len(picks) > 0 {
			t.Fatalf("%s: %s, with %v left", text, ended.Error, picks)
		}
	}
	say("first")
	say("second")
	put(t, r.root+"/c", "mine")
	say("/rewind", "2", "both", "keep")

	const plan = "    delete  b\n    delete  c  (clash: it has changed since)"
	if got, want := strings.Join(shown, "|"), "Bash(touch *)||"+plan+"|"+plan+"|draft second"; got != want {
		t.Errorf("shown:\n%s\nwant:\n%s", got, want)
	}
	left, err := os.ReadDir(r.root)
	must(t, err)
	if said := r.Main().Log.State().Said; len(left) != 2 || left[0].Name() != "a" || left[1].Name() != "c" || len(said) != 1 {
		t.Errorf("left %v, and the messages %v", left, said)
	}
}

func TestAnotherModelTakesOverDuringAWait(t *testing.T) {
	r := start(t, "status 529 Overloaded\n---\ntext Done.", "", app.Spec{FrontEnd: person})
	r.Choice().Client.Retry.Backoff = time.Hour
	ended := r.say("go", func(event protocol.Event) {
		if _, waits := event.(protocol.Retrying); waits {
			must(t, r.Submit(protocol.SetModel{Name: "haiku"}))
		}
	})
	if ended.Outcome != protocol.Done {
		t.Errorf("%+v", ended)
	}
}
