package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lathe/internal/app"
	"lathe/internal/conversation"
	"lathe/internal/feature/mcp"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/ui/headless"
)

// sdkFlags are those that the Agent SDKs pass, and people rarely do.
type sdkFlags struct {
	schema, promptTool, resumeAt string
	thinking, betas              string
	thinkingTokens               int
	pluginsWithoutServers        []string
	// variables are what some of the flags stand for.
	variables map[string]string
}

// unheeded are the flags that ask only for diagnostics which lathe lacks, and whether each takes a value.
var unheeded = map[string]bool{"debug": false, "debug-file": true, "debug-to-stderr": false, "include-hook-events": false}

// unheededIn names those that were given.
func unheededIn(flags *pflag.FlagSet) (notices []string) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, ok := unheeded[flag.Name]; ok {
			notices = append(notices, "--"+flag.Name+" has no effect. `lathe trace` shows what was sent and received.")
		}
	})
	return notices
}

func (f *sdkFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.schema, "json-schema", "", "have the result fit this JSON `schema`")
	flags.StringVar(&f.promptTool, "permission-prompt-tool", "", "with `stdio`, ask the program that runs lathe for permission")
	flags.StringVar(&f.resumeAt, "resume-session-at", "", "with --resume, go on from just after the message with this `UUID`")
	flags.StringVar(&f.thinking, "thinking", "adaptive", "the `kind` of thinking: adaptive, or disabled where the model allows that")
	flags.IntVar(&f.thinkingTokens, "max-thinking-tokens", -1, "")
	flags.StringVar(&f.betas, "betas", "", "`names` for the anthropic-beta header")
	flags.StringArrayVar(&f.pluginsWithoutServers, "plugin-dir-no-mcp", nil, "")
	// lathe behaves as these ask in any case.
	flags.Bool("await-initialize", false, "")
	flags.String("initialize-fields", "", "")
	flags.String("thinking-display", "", "")
	for name, takesValue := range unheeded {
		if takesValue {
			flags.String(name, "", "")
		} else {
			flags.Bool(name, false, "")
		}
	}
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Hidden || flag.Usage == "" })
}

// apply checks the flags, and passes on those that are another way to set a variable.
func (f *sdkFlags) apply(session *sessionFlags) error {
	switch {
	case f.promptTool != "" && (f.promptTool != "stdio" || session.inputFormat != "stream-json"):
		return usagef("lathe supports --permission-prompt-tool only as stdio, with --input-format stream-json")
	case !slices.Contains([]string{"adaptive", "enabled", "disabled"}, f.thinking):
		return usagef("--thinking must be adaptive or disabled, not %q", f.thinking)
	case f.resumeAt != "" && !session.resumes():
		return usagef("--resume-session-at needs --resume")
	case f.thinking == "disabled":
		f.thinkingTokens = 0
	case f.thinkingTokens > 0 && session.effort == "":
		session.effort = headless.EffortFor(f.thinkingTokens)
	}
	f.variables = map[string]string{}
	if f.betas != "" {
		f.variables["ANTHROPIC_BETAS"] = f.betas
	}
	if f.thinkingTokens >= 0 {
		f.variables["MAX_THINKING_TOKENS"] = strconv.Itoa(f.thinkingTokens)
	}
	return nil
}

// serveSDK speaks stream-json both ways. Stdin may close long before the result,
// so it is stdout closing that says the host has gone.
func serveSDK(cmd *cobra.Command, f *sessionFlags, output headless.Options) error {
	ctx, leave := context.WithCancel(cmd.Context())
	defer leave()
	proc.OnHangUp(os.Stdout, leave)
	return headless.Serve(ctx, os.Stdin, func(setup *headless.Setup) (protocol.Session, error) {
		spec, err := specForHost(cmd, *f, setup)
		if err != nil {
			return nil, err
		}
		session, err := app.Open(ctx, spec)
		if err != nil {
			return nil, err
		}
		setup.Models = session.Models.Current().Known()
		setup.Controls = hostControls{session, setup.Host}
		return session, nil
	}, output)
}

// specForHost adds to the flags what a program asks for in its first request.
func specForHost(cmd *cobra.Command, f sessionFlags, setup *headless.Setup) (app.Spec, error) {
	f.hostSettings = setup.Settings
	f.name = cmp.Or(setup.Title, f.name)
	f.schema = cmp.Or(setup.Schema, f.schema)
	f.agents = cmp.Or(setup.Agents, f.agents)
	f.denied = append(f.denied, setup.Denied...)
	f.hostPlugins = setup.PluginDirs
	f.addDirs = append(f.addDirs, setup.AddDirs...)
	if setup.Servers != "" {
		f.mcpConfigs = append(f.mcpConfigs, setup.Servers)
	}
	spec, err := f.spec(cmd)
	if err != nil {
		return spec, err
	}
	spec.FrontEnd.Approves = f.promptTool != ""
	spec.Hooks, spec.Skills = setup.Hooks, setup.Skills
	spec.Servers = withHostServers(spec.Servers, setup)
	spec.SystemPrompt = cmp.Or(setup.SystemPrompt, spec.SystemPrompt)
	spec.AppendPrompt = strings.TrimSpace(spec.AppendPrompt + "\n\n" + setup.AppendPrompt)
	if f.continueLast { // a program asks for it on its first run too
		stored, err := conversation.StoreIn(spec.Config.Dirs).List(false)
		spec.Conversation.Resume = err != nil || len(stored) > 0
	}
	return spec, nil
}

// withHostServers connects the servers that live in the host. One SDK names them in its first request, the other in --mcp-config.
func withHostServers(servers []mcp.Config, setup *headless.Setup) []mcp.Config {
	for _, name := range setup.HostServers {
		servers = slices.Insert(servers, 0, mcp.Config{Name: name, Source: "the SDK", Type: "sdk"})
	}
	return relayed(servers, setup.Host)
}

func relayed(servers []mcp.Config, host *headless.Host) []mcp.Config {
	for i, server := range servers {
		if server.Type == "sdk" {
			servers[i].Transport = mcp.Relay(func(ctx context.Context, message json.RawMessage) (json.RawMessage, error) {
				return host.Relay(ctx, server.Name, message)
			})
		}
	}
	return servers
}

// hostControls implements headless.Controls.
type hostControls struct {
	*app.App
	host *headless.Host
}

func (c hostControls) ReplaceServers(ctx context.Context, entries string) (added, removed []string, failures map[string]string) {
	servers, err := mcp.Parse("the SDK", []byte(`{"mcpServers":`+entries+"}"))
	if err != nil {
		return nil, nil, map[string]string{"servers": err.Error()}
	}
	earlier := c.SetServers(relayed(servers, c.host))
	has := func(list []mcp.Config, name string) bool {
		return slices.ContainsFunc(list, func(server mcp.Config) bool { return server.Name == name })
	}
	failures = map[string]string{}
	for _, server := range servers {
		if !has(earlier, server.Name) {
			added = append(added, server.Name)
		}
		if err := c.AwaitServer(ctx, server.Name); err != nil {
			failures[server.Name] = c.Gate.Mask(err.Error())
		}
	}
	for _, server := range earlier {
		if !has(servers, server.Name) {
			removed = append(removed, server.Name)
		}
	}
	return added, removed, failures
}
