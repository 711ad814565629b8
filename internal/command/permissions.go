package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

const permissionsHint = "[allow | ask | deny | remove RULE]"

func (c *commands) permissions(_ context.Context, args string) (agent.Response, error) {
	verb, text, _ := strings.Cut(args, " ")
	text = strings.TrimSpace(text)
	switch {
	case verb == "":
		return agent.Response{Markdown: c.describePermissions()}, nil
	case text != "" && verb == "remove":
		if err := c.agent.Gate.RemoveRule(text); err != nil {
			return agent.Response{}, err
		}
		return agent.Response{Markdown: "Removed."}, nil
	case text != "" && (verb == "allow" || verb == "ask" || verb == "deny"):
		if err := c.agent.Gate.SaveRules(verb, []string{text}); err != nil {
			return agent.Response{}, err
		}
		return agent.Response{Markdown: "Saved for this project."}, nil
	}
	return agent.Response{}, errors.New("the form is /permissions " + permissionsHint + ", as in /permissions allow Bash(go test *)")
}

func (c *commands) addDir(_ context.Context, dir string) (agent.Response, error) {
	if dir == "" {
		return agent.Response{}, errors.New("give the folder: /add-dir FOLDER")
	}
	if err := c.agent.Gate.AddDir(dir); err != nil {
		return agent.Response{}, err
	}
	return agent.Response{Markdown: "Added to the working folders, for this session."}, nil
}

func (c *commands) describePermissions() string {
	var lines strings.Builder
	sandbox := "available"
	if err := c.agent.Gate.Sandbox(); err != nil {
		sandbox = "none: " + err.Error()
	}
	fmt.Fprintf(&lines, "Mode     %s\nSandbox  %s\n", c.agent.Gate.Mode(), sandbox)
	for _, folder := range c.agent.Gate.Folders() {
		fmt.Fprintf(&lines, "Folder   %s\n", tool.ShowPath(folder))
	}
	for _, skipped := range c.agent.Settings.Config().Skipped {
		fmt.Fprintf(&lines, "Waiting for `lathe trust`: %s\n", skipped)
	}
	// In the order in which they apply.
	rules := c.agent.Gate.Rules()
	ws := c.agent.Workspace()
	for _, behavior := range []rule.Behavior{rule.Deny, rule.Ask, rule.Allow} {
		source := ""
		for _, r := range rules {
			if r.Behavior != behavior {
				continue
			}
			if r.Source != source {
				source = r.Source
				fmt.Fprintf(&lines, "\n%s, from %s\n", behavior, tool.ShowPath(ws.Rel(source)))
			}
			fmt.Fprintf(&lines, "  %s\n", tool.ShowPath(r.Text))
		}
	}
	if len(rules) == 0 {
		lines.WriteString("\nThere are no rules.")
	}
	return wording.Verbatim(lines.String()) + "\n\nChange them with `/permissions " + permissionsHint + "`."
}

func (c *commands) permit(p protocol.Permit) (err error) {
	gate := c.agent.Gate
	for _, folder := range p.Folders {
		err = errors.Join(err, gate.AddDir(folder))
	}
	switch {
	case len(p.Rules) == 0:
		return err
	case p.Save:
		return errors.Join(err, gate.SaveRules(p.Behavior, p.Rules))
	default:
		return errors.Join(err, gate.AddRules(p.Behavior, p.Rules))
	}
}
