package cli

import (
	"context"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/code"
	"lathe/internal/config"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/ui/terminal"
)

func runInteractive(cmd *cobra.Command, f *sessionFlags, prompt string) error {
	cfg, err := f.trustedConfig(cmd)
	if cfg == nil {
		return err
	}
	if cfg, err = withModel(cmd, cfg); err != nil {
		return err
	}
	spec, err := f.specWith(cmd, cfg)
	if err != nil {
		return err
	}
	spec.FrontEnd = protocol.Abilities{Approves: true, Dialogs: true, Replays: true}
	// With threads to spare, a key need not wait for Go to preempt the index's workers.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	session, err := app.Open(cmd.Context(), spec)
	if err != nil {
		return err
	}
	o := terminal.Options{
		Version: version, Prompt: prompt, Project: mentionable{session.Index.Project, session.Gate.Folders},
		History: session.Store.Prompts(), Mask: session.Gate.Mask, Forgets: f.forget,
		KeyFiles: []string{filepath.Join(cfg.Dirs.Claude, "keybindings.json"), filepath.Join(cfg.Dirs.Config, "keybindings.json")},
	}
	if f.resume == pick { // the prompt was meant for a conversation that is not chosen yet
		o.Prompt, o.Draft = "/resume", prompt
	}
	return terminal.Run(cmd.Context(), session, o)
}

// trustedConfig loads the settings, after asking about a project that is not
// trusted. It gives none if the user would rather leave.
func (f *sessionFlags) trustedConfig(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := f.loadConfig(cmd)
	if err != nil || cfg.Trusted {
		return cfg, err
	}
	switch answer, err := terminal.AskTrust(cmd.Context(), cfg.Dirs.Root, cfg.Active()); {
	case err != nil || answer == terminal.Leave:
		return nil, err
	case answer == terminal.Untrusted:
		return cfg, nil
	}
	if err := cfg.Trust(); err != nil {
		return nil, err
	}
	return cfg.Reload()
}

// mentionable implements terminal.Project. After an error it offers what it has.
type mentionable struct {
	index          *code.Project
	workingFolders func() []string
}

const mostMentionable = 200_000

func (m mentionable) Files(ctx context.Context) []string {
	names := namesIn(ctx, m.index.Root, "")
	for _, folder := range m.workingFolders() {
		if !paths.Within(folder, m.index.Root) {
			names = append(names, namesIn(ctx, folder, strings.TrimSuffix(folder, "/")+"/")...)
		}
	}
	return names
}

func namesIn(ctx context.Context, folder, prefix string) (names []string) {
	entries, _ := walk.List(ctx, folder, walk.Options{Dirs: true, MaxFiles: mostMentionable})
	for _, entry := range entries {
		if entry.Kind == walk.Dir {
			entry.Path += "/"
		}
		names = append(names, prefix+entry.Path)
	}
	return names
}

func (m mentionable) Symbols(ctx context.Context) (symbols []terminal.Symbol) {
	names, _ := m.index.Names(ctx)
	for _, name := range names {
		if name.Symbol != "" {
			symbols = append(symbols, terminal.Symbol{Name: name.Symbol, Path: name.Path, Line: int(name.Line)})
		}
	}
	return symbols
}
