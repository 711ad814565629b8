// Package subagents lets an agent hand tasks to others, which may do the same in turn.
package subagents

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/extend/skill"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	tasks "lathe/internal/task"
	"lathe/internal/tool"
)

const (
	// mostDepth is how deep sub-agents nest.
	mostDepth = 3
	// mostChildren bounds the sub-agents of one agent that work at once. More wait their turn.
	mostChildren = 16
	// mostWorking bounds those of all agents together. More are refused, since
	// the agents that they would wait for may be waiting for them.
	mostWorking = 256
)

//go:embed agent.md
var description string

const schema = `{"type":"object","properties":{"description":{"type":"string","description":"A few words for the user"},
	"prompt":{"type":"string"},"subagent_type":{"type":"string"},"run_in_background":{"type":"boolean"}},"required":["prompt"]}`

type arguments struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type"`
	Model       string `json:"model,omitempty"`
	Background  bool   `json:"run_in_background,omitzero"`
	Isolation   string `json:"isolation,omitempty"`
}

// Team is a session's sub-agents.
type Team struct {
	// Tasks is where the user sees them.
	Tasks *tasks.List

	library *skill.Live
	lastID  atomic.Int32
	working atomic.Int32
	// parents holds the *parent of each running agent.
	parents sync.Map
	// copies holds each *privateCopy that is in use, by its folder.
	copies sync.Map
	// merging is held for reading to make a copy, and for writing to merge one.
	merging sync.RWMutex
	// writeLock is for the agents that share files because they cannot have copies.
	writeLock chan struct{}
}

// NewTeam makes one whose types of agent are the library's.
func NewTeam(library *skill.Live) *Team {
	return &Team{Tasks: &tasks.List{}, library: library, writeLock: make(chan struct{}, 1)}
}

// parent is an agent, as one that starts others.
type parent struct {
	*Team
	agent *agent.Agent
	tool  *tool.Tool
	// places has an item for each of its sub-agents that is at work.
	places chan struct{}
}

// Feature equips an agent.
func (team *Team) Feature(a *agent.Agent) agent.Parts {
	p := &parent{Team: team, agent: a, places: make(chan struct{}, mostChildren)}
	parts := agent.Parts{AfterCall: p.noteWrites}
	if a.Scope.Depth() >= mostDepth {
		return parts
	}
	p.tool = tool.New("Agent", strings.Replace(description, "{most}", strconv.Itoa(mostChildren), 1), schema, p.prepare)
	p.tool.Aliases = []string{"Task"}
	team.parents.Store(a, p)
	parts.Close = func(string) { team.parents.Delete(a) }
	parts.Tools = []*tool.Tool{p.tool.With(tool.Traits{Optional: true})}
	parts.Facts, parts.Status = p.facts, p.status
	parts.Commands = agent.Offer(agent.Command{
		Name: "agents", Hint: commandHint, Description: "List the types of sub-agent, and work that was never merged", Run: p.command,
	})
	if a.IsMain() {
		parts.OnBegin = p.reportAbandoned
	}
	return parts
}

// task is one sub-agent's job.
type task struct {
	arguments
	role *skill.Agent
	// callID is that of the call that started it.
	callID string
}

func (p *parent) newTask(args arguments) (task, error) {
	role := p.library.Library().Agent(cmp.Or(args.Type, skill.GeneralPurpose))
	if role == nil {
		return task{}, fmt.Errorf("there is no agent type %q. The types are:%s", args.Type, p.library.Library().List(p.types(), 0))
	}
	if strings.TrimSpace(args.Prompt) == "" {
		return task{}, errors.New("the prompt is empty")
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(args.Prompt), "\n")
	args.Description = textfile.Head(cmp.Or(args.Description, opening), 80)
	args.Background = args.Background || role.Background
	args.Isolation = cmp.Or(args.Isolation, role.Isolation)
	return task{arguments: args, role: role}, nil
}

// label names the task in notices and reports.
func (t task) label() string { return t.role.Name + ": " + t.Description }

// title leaves out the usual type, which would crowd out the task.
func (t task) title() string { return strings.TrimPrefix(t.label(), skill.GeneralPurpose+": ") }

func (p *parent) prepare(args arguments) (tool.Call, error) {
	job, err := p.newTask(args)
	if err != nil {
		return tool.Call{}, err
	}
	writes := p.agent.CanWrite(narrow(p.agent.Scope, job.role))
	return tool.Call{
		Title:   job.title(),
		Effects: []tool.Effect{{Action: tool.Use, Target: job.role.Name, Delegates: writes}},
		Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
			t := p.agent.Turn()
			job.callID = grant.ID
			if job.Background {
				return p.detach(t, job), nil
			}
			return p.delegate(ctx, t, job, t.OthersMayWrite(), func() {}), nil
		},
	}, nil
}

// Fork runs a skill's text in a sub-agent, under a call, or under a new one if
// callID is empty. It reports false if the agent may start no sub-agent.
func (team *Team) Fork(ctx context.Context, t *agent.Turn, callID string, s *skill.Loaded, text string) (tool.Result, bool) {
	found, ok := team.parents.Load(t.Agent)
	if !ok {
		return tool.Result{}, false
	}
	p := found.(*parent)
	args := arguments{Description: "/" + s.Name, Prompt: text, Type: s.Agent, Model: s.Model}
	if callID == "" {
		return t.CallInView(ctx, p.tool, args), true
	}
	if !t.IsMain() && !t.Has(p.tool) {
		return tool.Result{}, false
	}
	job, err := p.newTask(args)
	if err != nil {
		return tool.Failure("%v", err), true
	}
	if t.Gate.HidesNamed(p.tool, job.role.Name) {
		return tool.Failure("The skill runs in the agent %s, which a deny rule covers.", job.role.Name), true
	}
	job.callID = callID
	return p.delegate(ctx, t, job, t.OthersMayWrite(), func() {}), true
}

// Consult has an agent of a given definition answer a question of lathe's own, which needs nobody's leave.
func (team *Team) Consult(ctx context.Context, t *agent.Turn, question string, role *skill.Agent) (report string, err error) {
	p := &parent{Team: team, agent: t.Agent, places: make(chan struct{}, 1)}
	job := task{arguments: arguments{Description: "checking", Prompt: question}, role: role, callID: llm.NewCallID()}
	t.Emit(protocol.CallStarted{ID: job.callID, Tool: "Agent", Title: job.title(), Input: llm.JSON(job.arguments), Action: string(tool.Use)})
	result := p.delegate(ctx, t, job, false, func() {})
	t.Emit(agent.Ended(job.callID, result))
	if result.IsError {
		return "", errors.New(result.Text)
	}
	return result.Text, nil
}

// detach starts a task that the turn goes on beside.
func (p *parent) detach(t *agent.Turn, job task) tool.Result {
	begun := make(chan struct{})
	t.Go(func(ctx context.Context) string {
		hasBegun := sync.OnceFunc(func() { close(begun) })
		defer hasBegun()
		result := p.delegate(ctx, t, job, true, hasBegun)
		t.Emit(protocol.Notice{Text: fmt.Sprintf("The background agent has ended · %s · %s", job.label(), result.Summary), Warning: result.IsError, Ends: job.callID})
		return fmt.Sprintf("The background agent %q has ended. Its report:\n%s", job.label(), result.Text)
	})
	<-begun // so that it starts from the project as it stands now
	return tool.Result{
		Text:    "It runs in the background, and you will be given its report. Do other work meanwhile, or end your reply to wait for it.",
		Summary: "running in the background", Detached: true,
	}
}

// Types lists those that an agent's model may start.
func (team *Team) Types(a *agent.Agent) []skill.Entry {
	if found, ok := team.parents.Load(a); ok && a.Offers(found.(*parent).tool) {
		return found.(*parent).types()
	}
	return nil
}

// types lists those that the model may start.
func (p *parent) types() (entries []skill.Entry) {
	for _, role := range p.library.Library().Agents {
		if !p.agent.Gate.HidesNamed(p.tool, role.Name) {
			entries = append(entries, skill.Entry{Name: role.Name, About: role.Description, Plugin: role.Plugin})
		}
	}
	return entries
}

func (p *parent) facts(window int) []conversation.Fact {
	if !p.agent.Lists(p.tool, window) {
		return nil
	}
	return []conversation.Fact{{Shared: true, Key: "the agent types", Text: "The agent types are:" + p.library.Library().List(p.types(), agent.ListingBytes(window))}}
}

func (p *parent) status(status *protocol.Status) {
	for _, role := range p.library.Library().Agents {
		status.Agents = append(status.Agents, protocol.Option{Value: role.Name, Detail: role.Description})
	}
}

const commandHint = "[merge | discard NAME]"

func (p *parent) command(ctx context.Context, args string) (agent.Response, error) {
	if args != "" {
		return p.settleAbandoned(ctx, args)
	}
	library := p.library.Library()
	var rows [][]string
	problems := slices.Clone(library.Problems)
	for _, role := range library.Agents {
		source := p.agent.Workspace().Rel(role.Path)
		rows = append(rows, []string{role.Name, textfile.Head(role.Description, 100), describeTools(role), cmp.Or(role.Model, "inherit"), source})
		problems = append(problems, role.Problems...)
	}
	return p.agent.Listing([]string{"Agent", "Does", "Tools", "Model", "From"}, rows, "", append(problems, p.abandoned()...)), nil
}

func describeTools(role *skill.Agent) string {
	tools := cmp.Or(strings.Join(role.Tools, ", "), "none")
	if role.Tools == nil {
		tools = "all"
	}
	if role.ReadOnly() {
		tools += ", to read only"
	}
	return tools
}
