package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/extend/skill"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// client is the hub as one agent uses it.
type client struct {
	*View
	agent *agent.Agent
	tools []*tool.Tool
}

// Feature gives each agent the servers that it may use, and those that own gives
// for its type. Before each of the main agent's steps, refresh may bring the hub's list up to date.
func (h *Hub) Feature(own func(agentType string) []Config, refresh func()) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		c := &client{agent: a}
		c.View = &View{Hub: h, Workspace: a.Workspace(), Has: c.mayUse, Room: a.PageBytes}
		if configs := own(a.Type); len(configs) > 0 {
			c.Hub = h.With(configs)
		}
		if a.Scope.Tools.MayHave(Prefix) && a.OwnTools.MayHave(Prefix) {
			c.tools = c.Tools()
		}
		parts := agent.Parts{Tools: c.tools, FindTool: c.findTool, Facts: c.facts}
		if c.Hub != h {
			c.Start()
			parts.Close = func(string) { c.Close() }
		}
		if !a.IsMain() {
			return parts
		}
		parts.Commands = c.commands
		parts.FindCommand = c.findCommand
		parts.Status = c.status
		parts.Handle = c.handle
		parts.OnBegin = func(context.Context, agent.Beginning) {
			if a.Session.Abilities().Approves { // whoever is there will take a while to send a message
				h.Start()
			}
		}
		parts.OnTurn = func(ctx context.Context, _ *agent.Turn) {
			refresh()
			h.AwaitHosted(ctx)
		}
		parts.BeforeStep = func(context.Context, *agent.Turn) error {
			refresh()
			h.startSoon()
			return nil
		}
		return parts
	}
}

// sendingTime is ample for a request to have left the machine.
const sendingTime = 10 * time.Millisecond

// startSoon has the servers start once a request is on its way. Until then they
// would only compete with lathe for the processor.
func (h *Hub) startSoon() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.started && len(h.servers) > 0 {
		time.AfterFunc(sendingTime, h.Start)
	}
}

// Mention gives the call that reads a mention of a server's resource, if it is one.
func (h *Hub) Mention(mention string) (toolName string, args any) {
	server, uri, _ := strings.Cut(mention, ":")
	if uri == "" || h.named(server) == nil {
		return "", nil
	}
	return readResource, resourceArgs{server, uri}
}

// named stands for a server's tool of which only the name is known.
func named(full string) *tool.Tool {
	return &tool.Tool{ToolSpec: llm.ToolSpec{Name: full}, Traits: tool.Traits{Added: true}}
}

func (c *client) mayUse(full string) bool { return c.agent.Offers(named(full)) }

func (c *client) findTool(ctx context.Context, name string) (*tool.Tool, error) {
	if !strings.HasPrefix(name, Prefix) || !c.agent.Has(named(name)) {
		return nil, nil
	}
	return c.Tool(ctx, name)
}

func (c *client) facts(window int) []conversation.Fact {
	if !slices.ContainsFunc(c.tools, func(t *tool.Tool) bool { return t.Forward != nil && c.agent.Lists(t, window) }) {
		return nil
	}
	return c.Facts(agent.ListingBytes(window))
}

func (c *client) status(status *protocol.Status) {
	for _, server := range c.States() {
		shown := protocol.Server{Name: server.Name, State: server.State}
		if server.Err != nil {
			shown.Error = c.agent.Gate.Mask(server.Err.Error())
		}
		status.Servers = append(status.Servers, shown)
		status.Tools = append(status.Tools, slices.DeleteFunc(server.Tools, func(name string) bool { return !c.mayUse(name) })...)
	}
}

func (c *client) handle(_ context.Context, submission protocol.Submission) (handled bool, err error) {
	request, ok := submission.(protocol.Reconnect)
	if !ok {
		return false, nil
	}
	c.agent.Background(func(ctx context.Context) {
		done := protocol.Handled{ID: request.ID}
		if err := c.Reconnect(ctx, request.Server, false); err != nil {
			done.Error = err.Error()
		}
		c.agent.Emit(done)
	})
	return true, nil
}

const commandHint = "[reconnect | login | logout NAME]"

func (c *client) commands() []agent.Command {
	commands := []agent.Command{{Name: "mcp", Hint: commandHint, Description: "Show the MCP servers, or sign in to one", Run: c.mcpCommand}}
	for _, prompt := range c.Prompts() {
		commands = append(commands, c.promptCommand(prompt))
	}
	return commands
}

// findCommand takes a name on trust, since its server may still be starting.
func (c *client) findCommand(name string) *agent.Command {
	if c.owner(name) == nil {
		return nil
	}
	return new(c.promptCommand(protocol.Command{Name: name}))
}

func (c *client) promptCommand(p protocol.Command) agent.Command {
	run := func(ctx context.Context, args string) (agent.Response, error) {
		if c.agent.Gate.Hides(named(p.Name)) {
			return agent.Response{}, fmt.Errorf("a deny rule covers %s", p.Name)
		}
		text, media, err := c.Prompt(ctx, p.Name, skill.Words(args))
		return agent.Response{Prompt: text, Attached: media}, err
	}
	return agent.Command{Name: p.Name, Hint: p.Hint, Description: p.Description, Prompts: true, Run: run}
}

func (c *client) mcpCommand(ctx context.Context, args string) (response agent.Response, err error) {
	verb, name, _ := strings.Cut(args, " ")
	name = strings.TrimSpace(name)
	switch verb {
	case "":
		c.Start()
		if !c.agent.Session.Abilities().Approves { // a script gets no second look
			c.Wait(ctx)
		}
	case "reconnect", "login":
		err = c.Reconnect(ctx, name, verb == "login")
	case "logout":
		err = c.SignOut(name)
		if err == nil {
			_ = c.Reconnect(ctx, name, false) // the table shows what came of it
		}
	default:
		err = errors.New("usage: /mcp " + commandHint)
	}
	if err != nil {
		return response, err
	}
	return c.describe(), nil
}

func (c *client) describe() agent.Response {
	var rows [][]string
	var notes []string
	for _, s := range c.States() {
		rows = append(rows, []string{s.Name, s.State, strconv.Itoa(len(s.Tools)), strconv.Itoa(s.Prompts), wording.Code(s.Target()), c.Workspace.Rel(s.Source)})
		if s.Err != nil {
			notes = append(notes, s.Name+": "+s.Err.Error())
		}
	}
	if len(rows) > 0 {
		size := 0
		for _, fact := range c.Facts(agent.ListingBytes(c.agent.WindowSize())) {
			size += len(fact.Text)
		}
		notes = append(notes, fmt.Sprintf("The names of their tools take %d bytes of the prompt. A schema is sent only when the model asks for it.", size))
	}
	return c.agent.Listing([]string{"Server", "State", "Tools:", "Prompts:", "Runs", "From"}, rows, "No MCP servers are configured. `lathe mcp add` adds one.", notes)
}
