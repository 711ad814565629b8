// Package plugins joins the user's plugins to a session, and lets them be managed from it.
// Their skills, agents, hooks and servers need nothing here: each plugin is one more of the settings' sources.
package plugins

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// Options are what the feature needs of the session.
type Options struct {
	Supervisor *proc.Supervisor
	// Reload has the session take up a change to the plugins.
	Reload func()
}

// Feature equips the main agent.
func (o Options) Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	look := func() {
		plugins, problems := a.Settings.Config().Plugins()
		for _, problem := range problems {
			a.Session.WarnOnce(problem)
		}
		for _, p := range plugins {
			for _, secret := range p.Secrets() {
				a.Gate.AddSecret(secret)
			}
		}
	}
	look()
	return agent.Parts{
		Commands: o.commands(a),
		OnTurn:   func(context.Context, *agent.Turn) { look() },
		Status: func(status *protocol.Status) {
			plugins, _ := a.Settings.Config().Plugins()
			for _, p := range plugins {
				status.Plugins = append(status.Plugins, protocol.Plugin{Name: p.Name, ID: p.ID, Path: p.Root, Version: p.Version})
			}
		},
	}
}

// WithPrograms adds the plugins' programs to the PATH in env or, if that has none, in the settings.
// They come last, so that none can stand in for a command that runs unasked.
func WithPrograms(cfg *config.Config, env []string) []string {
	path := []string{cfg.Getenv("PATH")}
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			path[0] = value
		}
	}
	plugins, _ := cfg.Plugins()
	for _, p := range plugins {
		if p.Bin != "" {
			path = append(path, p.Bin)
		}
	}
	if len(path) == 1 {
		return env
	}
	return append(slices.Clip(env), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
}
