package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/extend/market"
	"lathe/internal/extend/skill"
	"lathe/internal/feature/bestof"
	"lathe/internal/feature/mcp"
	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// loadConfig reads the settings for the project in the current folder.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	return new(sessionFlags).loadConfig(cmd)
}

// loadConfig reads the settings for the project that the flags lead to.
func (f *sessionFlags) loadConfig(cmd *cobra.Command) (*config.Config, error) {
	dirs, err := config.FindDirs(cmp.Or(f.root, "."))
	if err != nil {
		return nil, err
	}
	o := config.Options{
		Settings: cmp.Or(f.hostSettings, flagValue(cmd, "settings")), Env: f.variables,
		Trust: flagValue(cmd, "trust") == "true", Bare: flagValue(cmd, "bare") == "true",
	}
	if cmd.Flag("setting-sources").Changed {
		o.Sources = words(flagValue(cmd, "setting-sources"))
	}
	if o.PluginDirs, err = f.pluginDirs(cmd, dirs); err != nil {
		return nil, usagef("--plugin-dir: %w", err)
	}
	return config.Load(dirs, o)
}

func (f *sessionFlags) pluginDirs(cmd *cobra.Command, own config.Dirs) (dirs []config.PluginDir, err error) {
	for _, path := range cmd.Flag("plugin-dir").Value.(pflag.SliceValue).GetSlice() {
		dirs = append(dirs, config.PluginDir{Path: path})
	}
	for _, path := range f.pluginsWithoutServers {
		dirs = append(dirs, config.PluginDir{Path: path, NoServers: true})
	}
	dirs = append(dirs, f.hostPlugins...)
	for i, dir := range dirs {
		if !paths.IsDir(dir.Path) {
			if dir.Path, err = market.Unpacked(own, dir.Path); err != nil {
				return nil, err
			}
		}
		if dirs[i].Path, err = filepath.Abs(dir.Path); err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

func flagValue(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

// words splits at commas and spaces. The result is never nil.
func words(texts ...string) []string {
	return append([]string{}, strings.Fields(strings.ReplaceAll(strings.Join(texts, " "), ",", " "))...)
}

// spec loads the settings, and reads the flags.
func (f *sessionFlags) spec(cmd *cobra.Command) (app.Spec, error) {
	cfg, err := f.loadConfig(cmd)
	if err != nil {
		return app.Spec{}, err
	}
	return f.specWith(cmd, cfg)
}

func (f *sessionFlags) specWith(cmd *cobra.Command, cfg *config.Config) (spec app.Spec, err error) {
	spec = app.Spec{
		Config: cfg, Version: version, Notices: unheededIn(cmd.Flags()),
		Conversation: app.Conversation{
			Resume: f.resumes() && f.resume != pick, Name: f.resume, At: f.resumeAt,
			Fork: f.fork, NewID: f.sessionID, Title: f.name, Forget: f.forget,
		},
		Model: flagValue(cmd, "model"), Effort: f.effort, FallbackModel: f.fallbackModel,
		NoInstructions: flagValue(cmd, "bare") == "true",
		Schema:         f.schema, MaxTurns: f.maxTurns, MaxBudget: f.maxBudget,
		Until: strings.TrimSpace(f.until), AcceptTestChanges: f.acceptTestChanges,
		MayBypass: f.mayBypass, Allow: f.allowed, Deny: f.denied, AddDirs: f.addDirs,
		OnlyTheseServers: f.strictMCP, Agent: f.agent,
	}
	if tools := words(f.tools...); f.tools != nil && !slices.Equal(tools, []string{"default"}) {
		spec.Tools = tools
	}
	if spec.Mode, err = f.startMode(); err != nil {
		return spec, usageError{err}
	}
	if f.bestOf != "" {
		if spec.BestOf, err = bestof.Parse(f.bestOf); err != nil {
			return spec, usagef("--best-of: %w", err)
		}
	}
	if f.agents != "" {
		if spec.Agents, err = skill.ParseAgents("--agents", []byte(f.agents)); err != nil {
			return spec, usageError{err}
		}
	}
	if spec.Servers, err = f.servers(); err != nil {
		return spec, err
	}
	return spec, f.readPrompts(cmd, &spec)
}

func (f *sessionFlags) startMode() (protocol.Mode, error) {
	switch {
	case f.bypass:
		return protocol.ModeBypass, nil
	case f.mode == "":
		return "", nil
	default:
		return guard.ParseMode(f.mode)
	}
}

// servers gives those of --mcp-config, the last first, since that one wins.
func (f *sessionFlags) servers() (servers []mcp.Config, err error) {
	for _, given := range slices.Backward(f.mcpConfigs) {
		source, text := "--mcp-config", given
		if !strings.HasPrefix(strings.TrimSpace(given), "{") {
			source = given
			if text, err = textfile.ReadText(given); err != nil {
				return nil, fmt.Errorf("--mcp-config: %w", err)
			}
		}
		parsed, err := mcp.Parse(source, []byte(text))
		if err != nil {
			return nil, err
		}
		servers = append(servers, parsed...)
	}
	return servers, nil
}

func (f *sessionFlags) readPrompts(cmd *cobra.Command, spec *app.Spec) error {
	if flag := cmd.Flag("system-prompt"); flag != nil && flag.Changed {
		spec.SystemPrompt = &f.systemPrompt
	}
	if f.systemPromptFile != "" {
		text, err := textfile.ReadText(f.systemPromptFile)
		if err != nil {
			return fmt.Errorf("--system-prompt-file: %w", err)
		}
		spec.SystemPrompt = &text
	}
	spec.AppendPrompt = strings.Join(f.appendTexts, "\n\n")
	for _, path := range f.appendFiles {
		if path == "" { // as from a script's unset variable
			continue
		}
		text, err := textfile.ReadText(path)
		if err != nil {
			return fmt.Errorf("--append-system-prompt-file: %w", err)
		}
		spec.AppendPrompt = strings.TrimSpace(spec.AppendPrompt + "\n\n" + text)
	}
	return nil
}
