package plugins

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/agent"
	"lathe/internal/extend/market"
	"lathe/internal/extend/skill"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

func (o Options) commands(a *agent.Agent) func() []agent.Command {
	return agent.Offer(
		agent.Command{
			Name: "plugin", Aliases: []string{"plugins"}, Hint: "[install | update | disable | marketplace | help …]", Description: "List, install and manage plugins",
			Redirects: true, Replaceable: true, Run: func(ctx context.Context, args string) (agent.Response, error) { return o.manage(ctx, a, args) },
		},
		agent.Command{
			Name: "reload-plugins", Description: "Read the plugins again, after a change to their files", Replaceable: true,
			Run: func(ctx context.Context, _ string) (agent.Response, error) {
				o.Reload()
				return o.manage(ctx, a, "list")
			},
		},
	)
}

// manage runs `lathe plugin` with the conversation for its terminal.
func (o Options) manage(ctx context.Context, a *agent.Agent, args string) (agent.Response, error) {
	m := &market.Manager{Settings: a.Settings, Supervisor: o.Supervisor}
	if a.Session.Abilities().Dialogs {
		m.Confirm = func(ctx context.Context, question string, items []string) (bool, error) {
			answer, err := a.Choose(ctx, protocol.Choice{
				Title: question, Body: wording.Verbatim(strings.Join(items, "\n")),
				Options: []protocol.Option{{Value: "no", Label: "Leave it"}, {Value: "yes", Label: "Go ahead"}},
			})
			if errors.Is(err, agent.ErrCancelled) {
				err = nil
			}
			return answer == "yes", err
		}
	}
	var output strings.Builder
	command := market.Command(func(*cobra.Command) (*market.Manager, error) { return m, nil })
	command.SilenceErrors = true
	command.SilenceUsage = true
	command.CompletionOptions.DisableDefaultCmd = true
	command.SetArgs(append([]string{}, skill.Words(args)...)) // cobra reads os.Args if it is given nil
	command.SetOut(&output)
	err := command.ExecuteContext(ctx)
	o.Reload()
	if output.Len() == 0 {
		return agent.Response{}, err
	}
	return agent.Response{Markdown: wording.Verbatim(output.String())}, err
}
