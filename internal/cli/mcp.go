package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/feature/mcp"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Manage MCP servers, or serve the index as one", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // without one, cobra ignores Args
	cmd.AddCommand(mcpAddCommand(), mcpAddJSONCommand(), mcpListCommand(), mcpRemoveCommand(), mcpLoginCommand(), mcpLogoutCommand(), mcpServeCommand())
	return cmd
}

const scopeUsage = "the `scope`: local (yours, in this project), project (.mcp.json) or user (yours, everywhere)"

func serversFile(dirs config.Dirs, scope string) (string, error) {
	path, ok := map[string]string{"local": dirs.SavedSettings(), "project": filepath.Join(dirs.Root, ".mcp.json"), "user": dirs.UserSettings()}[scope]
	if !ok {
		return "", usagef("--scope must be local, project or user, not %q", scope)
	}
	return path, nil
}

// editServers changes the "mcpServers" of one file.
func editServers(path string, change func(map[string]json.RawMessage) error) error {
	if filepath.Base(path) == ".mcp.json" {
		defer func() { _ = os.Remove(path + ".lock") }() // it has no place in a project
	}
	return config.Update(path, func(file map[string]json.RawMessage) error {
		servers := map[string]json.RawMessage{}
		if old, ok := file["mcpServers"]; ok && string(old) != "null" && json.Unmarshal(old, &servers) != nil {
			return fmt.Errorf(`%s: "mcpServers" is not an object; the file was left as it is`, path)
		}
		err := change(servers)
		file["mcpServers"] = llm.JSON(servers)
		return err
	})
}

func addServer(cmd *cobra.Command, name string, entry []byte) error {
	parsed, err := mcp.Parse("the entry", llm.JSON(map[string]any{"mcpServers": map[string]json.RawMessage{name: entry}}))
	for _, c := range parsed {
		err = c.Check()
	}
	if err != nil || name == "" {
		return usagef("cannot add %q: %w", name, cmp.Or(err, os.ErrInvalid))
	}
	dirs, err := config.FindDirs(".")
	if err != nil {
		return err
	}
	scope := flagValue(cmd, "scope")
	path, err := serversFile(dirs, scope)
	if err != nil {
		return err
	}
	if err := editServers(path, func(servers map[string]json.RawMessage) error {
		if servers[name] != nil {
			return fmt.Errorf("%s already has a server named %s; remove it first", path, name)
		}
		servers[name] = entry
		return nil
	}); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Added %s to %s.\n", textfile.Inert(name), path)
	if scope == "project" {
		fmt.Fprintln(cmd.OutOrStdout(), "It starts once the project is trusted: run `lathe trust`.")
	}
	return nil
}

func mcpAddCommand() *cobra.Command {
	var c mcp.Config
	var env, headers []string
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server", Args: cobra.MinimumNArgs(2),
		Example: "  lathe mcp add files -- npx -y @modelcontextprotocol/server-filesystem .\n  lathe mcp add tracker https://mcp.example.com/mcp",
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.Type == "" && (strings.HasPrefix(args[1], "http://") || strings.HasPrefix(args[1], "https://")) {
				c.Type = "http"
			}
			c.Type = cmp.Or(c.Type, "stdio")
			switch {
			case c.Type == "stdio":
				c.Command, c.Args = args[1], args[2:]
			case len(args) > 2:
				return usagef("a server with a URL takes no arguments")
			default:
				c.URL = args[1]
			}
			c.Env, c.Headers = map[string]config.Scalar{}, map[string]string{}
			for _, entry := range env {
				name, value, ok := strings.Cut(entry, "=")
				c.Env[name] = config.Scalar(value)
				if !ok {
					return usagef("--env must be NAME=VALUE, not %q", entry)
				}
			}
			for _, entry := range headers {
				name, value, ok := strings.Cut(entry, ":")
				c.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
				if !ok {
					return usagef(`--header must be "Name: value"`)
				}
			}
			return addServer(cmd, args[0], llm.JSON(c))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usagef("%w; put -- before a command that has flags of its own", err)
	})
	cmd.Flags().StringP("scope", "s", "local", scopeUsage)
	cmd.Flags().StringVarP(&c.Type, "transport", "t", "", "the `type`: stdio, http or sse")
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "a variable for the command, as `NAME=VALUE`")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "a header for each request, as `\"Name: value\"`")
	cmd.Flags().StringVar(&c.OAuth.ClientID, "client-id", "", "the OAuth client `id`, for a server that does not register clients")
	cmd.Flags().IntVar(&c.OAuth.CallbackPort, "callback-port", 0, "the `port` that this client's redirect is registered with")
	return cmd
}

func mcpAddJSONCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add-json NAME JSON", Short: "Add a server from its entry", Args: cobra.ExactArgs(2), RunE: func(cmd *cobra.Command, args []string) error {
		if !json.Valid([]byte(args[1])) {
			return usagef("the entry is not valid JSON")
		}
		return addServer(cmd, args[0], []byte(args[1]))
	}}
	cmd.Flags().StringP("scope", "s", "local", scopeUsage)
	return cmd
}

func mcpRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a server", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		name, scopes := args[0], []string{"local", "project", "user"}
		if scope := flagValue(cmd, "scope"); scope != "" {
			scopes = []string{scope}
		}
		for _, scope := range scopes {
			path, err := serversFile(cfg.Dirs, scope)
			if err != nil {
				return err
			}
			var file struct{ McpServers map[string]json.RawMessage }
			if text, _ := textfile.ReadText(path); json.Unmarshal([]byte(text), &file) != nil || file.McpServers[name] == nil {
				continue
			}
			if err = editServers(path, func(servers map[string]json.RawMessage) error { delete(servers, name); return nil }); err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Removed %s from %s.\n", textfile.Inert(name), path)
			}
			return err
		}
		found, _ := mcp.Find(cfg)
		if i := slices.IndexFunc(found, func(c mcp.Config) bool { return c.Name == name }); i >= 0 {
			return fmt.Errorf("%s is set in %s, and was left there", name, found[i].Source)
		}
		return fmt.Errorf("there is no server named %s", name)
	}}
	cmd.Flags().StringP("scope", "s", "", scopeUsage)
	return cmd
}

// withHub runs use with the configured servers, or with the one that is named.
func withHub(cmd *cobra.Command, names []string, notice func(string), use func(*mcp.Hub) error) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	servers, problems := mcp.Find(cfg)
	if len(cfg.Skipped) > 0 {
		problems = append(problems, "Waiting for `lathe trust`: "+strings.Join(cfg.Skipped, "; "))
	}
	for _, problem := range problems {
		fmt.Fprintln(cmd.ErrOrStderr(), "lathe:", textfile.Inert(problem))
	}
	if i := slices.IndexFunc(servers, func(c mcp.Config) bool { return slices.Contains(names, c.Name) }); i >= 0 {
		servers = servers[i : i+1]
	} else if len(names) > 0 {
		return fmt.Errorf("there is no server named %s; `lathe mcp list` lists them", names[0])
	}
	models := newModels(cfg)
	defer models.Supervisor.Close()
	hub := app.NewHub(models, servers, version, notice)
	defer hub.Close()
	return use(hub)
}

func mcpListCommand() *cobra.Command {
	return &cobra.Command{Use: "list [NAME]", Aliases: []string{"get"}, Short: "Start each server and say how it is", Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return withHub(cmd, args, func(string) {}, func(hub *mcp.Hub) error {
			if hub.Empty() {
				fmt.Fprintln(cmd.ErrOrStderr(), "No MCP servers are configured. `lathe mcp add` adds one.")
			}
			hub.Wait(cmd.Context())
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, s := range hub.States() {
				detail := wording.Count(len(s.Tools), "tool")
				if s.Err != nil {
					detail = s.Err.Error()
				}
				fmt.Fprintln(out, textfile.Inert(strings.Join([]string{s.Name, s.State, s.Target(), s.Source, detail}, "\t")))
			}
			return out.Flush()
		})
	}}
}

func mcpLoginCommand() *cobra.Command {
	return &cobra.Command{Use: "login NAME", Short: "Sign in to a server in the browser", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return withHub(cmd, args, func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), textfile.Inert(text)) }, func(hub *mcp.Hub) error {
			err := hub.Reconnect(cmd.Context(), args[0], true)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Connected to %s.\n", textfile.Inert(args[0]))
			}
			return err
		})
	}}
}

func mcpLogoutCommand() *cobra.Command {
	return &cobra.Command{Use: "logout NAME", Short: "Forget a server's tokens", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return withHub(cmd, args, func(string) {}, func(hub *mcp.Hub) error { return hub.SignOut(args[0]) })
	}}
}
