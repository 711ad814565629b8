package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

func newModels(cfg *config.Config) *app.Models { return app.NewModels(config.Follow(cfg, nil), "") }

func providerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "provider", Short: "Manage profiles: where a model is, and where its key is", Args: cobra.NoArgs, RunE: listProviders}
	cmd.PersistentFlags().Bool("json", false, "write JSON")
	cmd.AddCommand(
		addProviderCommand(),
		&cobra.Command{Use: "list", Short: "List the profiles", Args: cobra.NoArgs, RunE: listProviders},
		&cobra.Command{Use: "use NAME", Short: `Make a profile the default; "none" goes back to the variables`, Args: cobra.ExactArgs(1), RunE: useProvider},
		&cobra.Command{Use: "test [NAME]", Short: "Make a small real call, and report latency, streaming and tool use", Args: cobra.MaximumNArgs(1), RunE: testProvider},
		&cobra.Command{Use: "remove NAME", Short: "Delete a profile", Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error {
			dirs, err := config.FindDirs(".")
			if err != nil {
				return err
			}
			return provider.Remove(dirs, args[0])
		}},
	)
	return cmd
}

func addProviderCommand() *cobra.Command {
	var p provider.Profile
	var preset string
	var names []string
	for _, known := range provider.Presets {
		names = append(names, known.Name)
	}
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a profile, or replace one", Args: cobra.ExactArgs(1),
		Long:    "Add a profile, or replace one. These names, or --preset, fill in a service's API, URL and key variable:\n  " + strings.Join(names, ", "),
		Example: "  lathe provider add deepseek --model deepseek-flash\n  lathe provider add work --api anthropic --base-url https://relay.example --key-env WORK_KEY --model sonnet",
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Name = args[0]
			p.Model = flagValue(cmd, "model")
			if i := slices.Index(names, cmp.Or(preset, p.Name)); i >= 0 {
				known := provider.Presets[i]
				// A service's usual key is never sent to a URL that is not the service's.
				if p.BaseURL == "" && p.KeyEnv+p.KeyCommand+p.KeyFile == "" {
					p.KeyEnv = known.KeyEnv
				}
				p.API = cmp.Or(p.API, known.API)
				p.BaseURL = cmp.Or(p.BaseURL, known.BaseURL)
				p.Model = cmp.Or(p.Model, known.Model)
			} else if preset != "" {
				return usagef("there is no preset %q, only %s", preset, strings.Join(names, ", "))
			}
			return addProvider(cmd, p)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&preset, "preset", "", "start from this `service`")
	flags.StringVar(&p.API, "api", "", "the `API`: anthropic, openai, azure or ollama; openai-responses or openai-chat to insist on one")
	flags.StringVar(&p.BaseURL, "base-url", "", "the server's `URL`")
	flags.StringVar(&p.KeyEnv, "key-env", "", "the `variable` that holds the key")
	flags.StringVar(&p.KeyCommand, "key-command", "", "a `command` that prints the key")
	flags.StringVar(&p.KeyFile, "key-file", "", "an owner-only `file` that holds the key")
	flags.StringVar(&p.SmallModel, "small-model", "", "a cheaper `model`, for titles and wherever haiku is asked for")
	flags.IntVar(&p.Window, "window", 0, "the model's window, in `tokens`")
	flags.StringArrayVar(&p.Headers, "header", nil, "a `header` to send, as \"Name: value\"")
	return cmd
}

func addProvider(cmd *cobra.Command, p provider.Profile) (err error) {
	switch {
	case p.API == "" || p.BaseURL == "" && p.API != "ollama":
		return usagef("give --api and --base-url, or --preset")
	case p.Model == "" && p.API == "anthropic":
		p.Model = "sonnet"
	case p.Model == "":
		return usagef("give --model, with one of the service's model ids")
	}
	if err := p.Check(); err != nil {
		return usageError{err}
	}
	if p.KeyFile != "" && !strings.HasPrefix(p.KeyFile, "~/") {
		if p.KeyFile, err = filepath.Abs(p.KeyFile); err != nil {
			return err
		}
	}
	dirs, err := config.FindDirs(".")
	if err == nil {
		err = provider.Save(dirs, p)
	}
	if err == nil {
		cmd.PrintErrf("Saved. Try it with `lathe provider test %s`, and make it the default with `lathe provider use %[1]s`.\n", p.Name)
	}
	return err
}

func listProviders(cmd *cobra.Command, _ []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	profiles, err := provider.New(cfg).Profiles()
	var active string
	if _, bad := cfg.Get("provider", &active); err != nil || bad != nil {
		return errors.Join(err, bad)
	}
	type row struct {
		Name    string `json:"name"`
		Active  bool   `json:"active"`
		API     string `json:"api"`
		BaseURL string `json:"base_url"`
		Model   string `json:"model"`
		Key     string `json:"key_from"`
	}
	var rows []row
	for _, p := range profiles {
		key := cmp.Or(p.KeyEnv, p.KeyFile, "no key")
		if p.KeyCommand != "" {
			key = "a command"
		}
		rows = append(rows, row{p.Name, p.Name == active, p.API, provider.Redacted(p.BaseURL), p.Model, key})
	}
	if flagValue(cmd, "json") == "true" {
		return printJSON(cmd, rows)
	}
	if len(rows) == 0 {
		cmd.PrintErrln("There are no profiles; `lathe provider add --help` shows how to add one.")
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, r := range rows {
		mark := "  "
		if r.Active {
			mark = "* "
		}
		fmt.Fprintln(table, textfile.Inert(strings.Join([]string{mark + r.Name, r.API, r.BaseURL, r.Model, r.Key}, "\t")))
	}
	return table.Flush()
}

func useProvider(cmd *cobra.Command, args []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	profiles, err := provider.New(cfg).Profiles()
	name := args[0]
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(profiles, func(p provider.Profile) bool { return p.Name == name }):
		return provider.Activate(cfg.Dirs, name)
	case name == "none":
		return provider.Activate(cfg.Dirs, "")
	default:
		return fmt.Errorf("there is no profile named %q; `lathe provider list` shows them", name)
	}
}

func testProvider(cmd *cobra.Command, args []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	live := newModels(cfg)
	defer live.Supervisor.Close()
	models := live.Current()
	name := flagValue(cmd, "model")
	if len(args) > 0 {
		if profiles, _ := models.Profiles(); !slices.ContainsFunc(profiles, func(p provider.Profile) bool { return p.Name == args[0] }) {
			return fmt.Errorf("there is no profile named %q; `lathe provider list` shows them", args[0])
		}
		name = args[0] + "/" + name
	}
	client, err := models.Connect(name)
	if err != nil {
		return err
	}
	probe, err := provider.Test(cmd.Context(), client)
	if err != nil {
		return err
	}
	if flagValue(cmd, "json") == "true" {
		return printJSON(cmd, probe)
	}
	streaming := "no"
	if probe.Streaming {
		streaming = "yes"
	}
	tools := "yes"
	if client.NoTools {
		tools = "no: this model cannot call tools, so it serves only `lathe analyze`"
	} else if !probe.ToolUse {
		tools = "no: the model was asked to call a tool and did not"
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), textfile.Inert(fmt.Sprintf(
		"model:     %s, by %s\nlatency:   %.0f ms to the first token, %.0f ms in all\nstreaming: %s, in %s\ntool use:  %s\n",
		probe.Model, client.Origin(), probe.FirstMs, probe.TotalMs, streaming, wording.Count(probe.Pieces, "piece"), tools)))
	return err
}
