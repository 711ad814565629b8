// Package skills lets the user run skills as commands, and the model load them with a tool.
package skills

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/extend/skill"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed skill.md
var description string

const schema = `{"type":"object","properties":{"skill":{"type":"string"},"args":{"type":"string"}},"required":["skill"]}`

type arguments struct {
	Skill string `json:"skill"`
	Args  string `json:"args"`
}

// Options are what skills need of other features.
type Options struct {
	Library *skill.Live
	// Only, if not nil, names the only skills that the model may load.
	Only []string
	// Mentions reads what a skill's text names with an @.
	Mentions func(ctx context.Context, t *agent.Turn, text string) []llm.Block
	// AgentTypes lists the types of sub-agent that an agent may start.
	AgentTypes func(*agent.Agent) []skill.Entry
	// Fork runs a skill's text in a sub-agent, under a call, or under a new one if
	// callID is empty. It reports false if the agent may start no sub-agent.
	Fork func(ctx context.Context, t *agent.Turn, callID string, s *skill.Loaded, text string) (tool.Result, bool)
}

// skills are the library as one agent has it.
type skills struct {
	Options
	agent *agent.Agent
	tool  *tool.Tool
	// stale says that time may have passed since the library was found. It has not before a script's first turn.
	stale bool

	mu sync.Mutex
	// folders holds, by each skill's path, the rules that let the agent read its other files.
	folders map[string]rule.Set
}

// Feature equips an agent.
func Feature(o Options) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		s := &skills{Options: o, agent: a, stale: a.Session.Abilities().Approves, folders: map[string]rule.Set{}}
		s.tool = tool.New("Skill", description, schema, s.prepare).With(tool.Traits{Listed: func() bool { return len(s.entries()) > 0 }})
		return agent.Parts{Tools: []*tool.Tool{s.tool, s.searchTool()}, Facts: s.facts, Commands: s.commands, Status: s.status, OnTurn: s.onTurn}
	}
}

func (s *skills) onTurn(_ context.Context, t *agent.Turn) {
	if t.IsMain() && s.stale {
		s.Library.Refresh()
	}
	s.stale = true
	for _, problem := range s.Library.Library().Problems {
		t.Session.WarnOnce(problem)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rules := range s.folders {
		grant(t, rules)
	}
}

// offered reports whether the model may load a skill.
func (s *skills) offered(one *skill.Skill) bool {
	return one.ForModel && (s.Only == nil || slices.ContainsFunc(s.Only, one.Named))
}

func (s *skills) entries() (entries []skill.Entry) {
	for _, one := range s.Library.Library().Skills {
		if s.offered(one) && !s.agent.Gate.HidesNamed(s.tool, one.Name) {
			entries = append(entries, skill.Entry{Name: one.Name, About: one.Description, Plugin: one.Plugin})
		}
	}
	return entries
}

func (s *skills) facts(window int) []conversation.Fact {
	if !s.agent.Lists(s.tool, window) {
		return nil
	}
	return []conversation.Fact{{Shared: true, Key: "the skills", Text: "The skills are:" + s.Library.Library().List(s.entries(), 2*agent.ListingBytes(window))}}
}

func (s *skills) status(status *protocol.Status) {
	for _, one := range s.Library.Library().Skills {
		status.Skills = append(status.Skills, one.Name)
	}
}

func (s *skills) prepare(args arguments) (tool.Call, error) {
	found := s.Library.Library().Skill(strings.TrimPrefix(args.Skill, "/"))
	if found == nil {
		return tool.Call{}, fmt.Errorf("there is no skill named %q. The skills are:%s", args.Skill, s.Library.Library().List(s.entries(), 0))
	}
	if !s.offered(found) {
		return tool.Call{}, fmt.Errorf("only the user can run /%s", found.Name)
	}
	title := strings.TrimSpace(found.Name + " " + args.Args)
	return tool.Call{
		Title:   title,
		Effects: []tool.Effect{{Action: tool.Use, Target: found.Name, Delegates: true}, {Action: tool.Use, Target: title}},
		Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
			return s.load(ctx, grant.ID, found, args.Args)
		},
	}, nil
}

// load runs a skill for the model.
func (s *skills) load(ctx context.Context, callID string, one *skill.Skill, args string) (tool.Result, error) {
	t := s.agent.Turn()
	loaded, text, err := s.invoke(ctx, t, one, args)
	if err != nil {
		return tool.Result{}, err
	}
	if loaded.Agent != "" {
		if result, forked := s.Fork(ctx, t, callID, loaded, text); forked {
			return result, nil
		}
	}
	result := tool.Result{Text: text, Summary: "loaded", Skill: one.Name}
	for _, block := range s.Mentions(ctx, t, text) {
		if block.Kind == llm.KindText {
			result.Text += "\n\n" + block.Text
		} else {
			result.Media = append(result.Media, block)
		}
	}
	result.Text = t.Workspace().Fit(result.Text, max(t.PageBytes(), 20_000))
	return result, nil
}

func (s *skills) commands() []agent.Command {
	commands := []agent.Command{{Name: "skills", Description: "List the skills and commands, and where each is from", Instant: true, Run: s.list}}
	for _, one := range s.Library.Library().Skills {
		if !one.ForUser {
			continue
		}
		command := agent.Command{Name: one.Name, Aliases: one.Aliases, Hint: one.Hint, Description: textfile.Head(one.Description, 200), Prompts: true}
		command.Run = func(ctx context.Context, args string) (agent.Response, error) { return s.run(ctx, one, args) }
		commands = append(commands, command)
	}
	return commands
}

// run runs a skill for the user.
func (s *skills) run(ctx context.Context, one *skill.Skill, args string) (agent.Response, error) {
	t := s.agent.Turn()
	loaded, text, err := s.invoke(ctx, t, one, args)
	if err != nil || loaded.Agent == "" {
		return agent.Response{Prompt: text}, err
	}
	result, _ := s.Fork(ctx, t, "", loaded, text)
	t.Window.Sync()
	t.Window.Remind(fmt.Sprintf("The user ran /%s %s in a sub-agent, which reports:\n%s", one.Name, args, result.Text))
	if result.IsError {
		return agent.Response{}, cmp.Or(context.Cause(ctx), errors.New(result.Text))
	}
	return agent.Response{Markdown: result.Text}, nil
}

func (s *skills) list(context.Context, string) (agent.Response, error) {
	library := s.Library.Library()
	var rows [][]string
	for _, one := range library.Skills {
		usage := wording.Code(strings.TrimSpace("/" + one.Name + " " + one.Hint))
		rows = append(rows, []string{usage, textfile.Head(one.Description, 100), callers(one), s.agent.Workspace().Rel(one.Path)})
	}
	return s.agent.Listing([]string{"Skill", "Does", "Called by", "From"}, rows, "", library.Problems), nil
}

func callers(one *skill.Skill) string {
	switch {
	case one.ForUser && one.ForModel:
		return "both"
	case one.ForUser:
		return "you"
	case one.ForModel:
		return "the model"
	default:
		return ""
	}
}
