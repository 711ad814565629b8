package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

func (c *commands) export(_ context.Context, name string) (agent.Response, error) {
	if len(c.agent.Log.State().Messages) == 0 {
		return agent.Response{}, errors.New("this conversation has nothing to export yet")
	}
	path := c.agent.Workspace().Abs(cmp.Or(name, time.Now().Format("lathe-2006-01-02-150405.md")))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return agent.Response{}, fmt.Errorf("%s exists already, and was left as it is; give another name", c.agent.Workspace().Rel(path))
	} else if err != nil {
		return agent.Response{}, err
	}
	if err := errors.Join(conversation.Export(file, c.agent.Log.Path(), 0), file.Close()); err != nil {
		return agent.Response{}, errors.Join(err, os.Remove(path))
	}
	return agent.Response{Markdown: "Saved the conversation as `" + c.agent.Workspace().Rel(path) + "`."}, nil
}

func (c *commands) copy(_ context.Context, _ string) (agent.Response, error) {
	if !c.hasDialogs() {
		return agent.Response{}, errors.New("/copy needs a terminal")
	}
	for _, message := range slices.Backward(c.agent.Log.State().Messages) {
		if text := strings.TrimSpace(llm.TextOf(message.Blocks)); message.Role == llm.Assistant && text != "" {
			c.agent.Emit(protocol.Copy{Text: text})
			return agent.Response{Markdown: "Sent the last reply (" + wording.Count(strings.Count(text, "\n")+1, "line") + ") to the clipboard."}, nil
		}
	}
	return agent.Response{}, errors.New("there is no reply to copy yet")
}

func (c *commands) status(_ context.Context, _ string) (agent.Response, error) {
	s := c.Session.Status()
	sandbox, trust := "available", "trusted"
	if err := c.agent.Gate.Sandbox(); err != nil {
		sandbox = err.Error()
	}
	if cfg := c.agent.Settings.Config(); len(cfg.Active()) == 0 {
		trust = "nothing needs it"
	} else if !cfg.Trusted {
		trust = "not trusted; see `lathe trust`"
	}
	var servers []string
	for _, server := range s.Servers {
		servers = append(servers, server.Name+" ("+server.State+")")
	}
	cost := "unknown"
	if dollars, known := s.Cost(); known {
		cost = fmt.Sprintf("$%.4f", dollars)
	}
	rows := [][]string{
		{"Title", s.Title}, {"Conversation", s.Conversation}, {"Folders", "`" + strings.Join(c.agent.Gate.Folders(), "`, `") + "`"},
		{"Model", cmp.Or(s.Model, "none")}, {"Effort", s.Effort}, {"Key from", s.KeySource}, {"Mode", string(s.Mode)},
		{"Window", fmt.Sprintf("%d of %d tokens", s.Used, s.Window)}, {"Cost", cost},
		{"Trust", trust}, {"Sandbox", sandbox}, {"MCP servers", strings.Join(servers, ", ")},
	}
	for _, job := range s.Running {
		rows = append(rows, []string{"Running " + job.Value, "`` " + job.Detail + " ``"})
	}
	return agent.Response{Markdown: wording.Table([]string{"Status", "Now"}, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))}, nil
}
