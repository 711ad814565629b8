package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/app"
	"lathe/internal/code"
	"lathe/internal/config"
	"lathe/internal/extend/hook"
	"lathe/internal/feature/diagnostics"
	"lathe/internal/feature/mcp"
	"lathe/internal/feature/plugins"
	"lathe/internal/guard"
	"lathe/internal/lsp"
	"lathe/internal/tool"
)

// Examine checks a set-up, starting with the settings that load gives. Model is the flag's value.
func Examine(ctx context.Context, load func() (*config.Config, error), model, version string) *Report {
	report := &Report{}
	var warnings []string
	var gate *guard.Gate
	cfg, err := load()
	if err == nil {
		gate, err = guard.New(config.Follow(cfg, nil), guard.Options{Notice: func(text string) { warnings = append(warnings, text) }})
	}
	if err != nil {
		report.Checks = []Check{{Name: "settings", State: Failure, Detail: err.Error(), Fix: "correct that file; lathe does not run until it can be read"}}
		return report
	}
	defer gate.Close()
	warnings = append(warnings, gate.Idle(nil)...)
	_, pluginProblems := cfg.Plugins()
	_, hookProblems := hook.Configured(cfg)
	pluginServers := plugins.LanguageServers(cfg, func(text string) { warnings = append(warnings, text) })
	warnings = slices.Concat(warnings, pluginProblems, hookProblems)
	live := app.NewModels(config.Follow(cfg, nil), "")
	defer live.Supervisor.Close()
	models := live.Current()

	route, unrouted := models.Route(model)
	if unrouted == nil {
		report.Settings = RouteSettings(cfg, route)
	}
	report.Settings = append(report.Settings, OtherSettings(cfg, string(gate.Mode()))...)
	report.NotCarriedOver = NotCarriedOver(cfg)
	report.Checks = settingsChecks(cfg, warnings)
	report.Run(ctx,
		func(ctx context.Context) []Check {
			if unrouted != nil {
				_, err := models.Connect(model) // its error says how to set one up
				return []Check{{Name: "connection", State: Failure, Detail: err.Error(), Fix: "do as the message says"}}
			}
			return []Check{Connection(ctx, models, route)}
		},
		func(context.Context) []Check {
			if err := gate.Sandbox(); err != nil {
				return []Check{{Name: "sandbox", State: Warning, Detail: "there is none, so auto mode acts as acceptEdits", Fix: err.Error()}}
			}
			return []Check{{Name: "sandbox", State: OK, Detail: "commands can be confined"}}
		},
		func(context.Context) []Check {
			return []Check{writable("conversations", cfg.Dirs.State, "XDG_STATE_HOME")}
		},
		func(ctx context.Context) []Check { return []Check{indexCheck(ctx, cfg.Dirs, gate)} },
		func(ctx context.Context) []Check {
			return languageChecks(ctx, diagnostics.Host{
				Options:  diagnostics.Options{Supervisor: live.Supervisor, Servers: func() []lsp.Server { return pluginServers }},
				Settings: config.Follow(cfg, nil), Gate: gate, Workspace: &tool.Workspace{Root: cfg.Dirs.Root, Home: cfg.Dirs.Home},
			})
		},
		func(ctx context.Context) []Check {
			servers, problems := mcp.Find(cfg)
			hub := app.NewHub(live, servers, version, func(string) {})
			defer hub.Close()
			hub.Start()
			hub.Wait(ctx)
			return serverChecks(hub.States(), problems, gate.Mask)
		},
	)
	return report
}

func settingsChecks(cfg *config.Config, warnings []string) []Check {
	files := []string{"no settings files"}
	for i, layer := range cfg.Layers {
		files = append(files[:i], layer.Path)
	}
	checks := []Check{{Name: "settings", State: OK, Detail: strings.Join(files, "\n")}}
	for _, warning := range warnings {
		checks = append(checks, Check{Name: "settings", State: Warning, Detail: warning, Fix: "correct or remove it"})
	}
	if len(cfg.Skipped) > 0 {
		checks = append(checks, Check{Name: "trust", State: Warning, Detail: "not in effect: " + strings.Join(cfg.Skipped, "; "), Fix: "run `lathe trust`"})
	}
	return checks
}

func writable(name, dir, variable string) Check {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(dir, "doctor"); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		return Check{Name: name, State: Failure, Detail: err.Error(), Fix: fmt.Sprintf("make %s writable, or set %s", dir, variable)}
	}
	return Check{Name: name, State: OK, Detail: "kept in " + dir}
}

func indexCheck(ctx context.Context, dirs config.Dirs, gate *guard.Gate) Check {
	if check := writable("index", dirs.Cache, "XDG_CACHE_HOME"); check.State != OK {
		return check
	}
	project := code.Open(code.Options{Root: dirs.Root, Cache: dirs.Index(), Hidden: gate.Hidden})
	defer project.Close()
	switch stats, err := project.Index(ctx); {
	case err == nil:
		return Check{Name: "index", State: OK, Detail: fmt.Sprintf("%d files, up to date", stats.Files)}
	case ctx.Err() != nil:
		return Check{Name: "index", State: Warning, Detail: "not built yet", Fix: "run `lathe index`, or let the first query build it"}
	default:
		return Check{Name: "index", State: Warning, Detail: err.Error(), Fix: "start lathe in a project's own folder"}
	}
}

func serverChecks(states []mcp.State, problems []string, mask func(string) string) (checks []Check) {
	for _, problem := range problems {
		checks = append(checks, Check{Name: "MCP", State: Failure, Detail: problem, Fix: "correct that file"})
	}
	for _, s := range states {
		check := Check{Name: "MCP " + s.Name, State: OK, Detail: fmt.Sprintf("%d tools, from %s", len(s.Tools), s.Source)}
		switch s.State {
		case mcp.Pending:
			check.State = Warning
			check.Detail = fmt.Sprintf("no answer within %s", Patience)
			check.Fix = "`lathe mcp list` waits longer"
		case mcp.NeedsAuth:
			check.State = Warning
			check.Detail = "it wants you to sign in"
			check.Fix = "run /mcp in lathe"
		case mcp.Failed:
			check.State = Failure
			check.Detail = mask(fmt.Sprint(s.Err))
			check.Fix = "correct or remove its entry in " + s.Source
		}
		checks = append(checks, check)
	}
	return checks
}
