package app

import (
	"context"
	"slices"

	"lathe/internal/config"
	"lathe/internal/feature/mcp"
	"lathe/internal/protocol"
)

func (app *App) newHub() *mcp.Hub {
	options := mcp.Options{
		Settings: app.settings, Supervisor: app.supervisor, Version: app.spec.Version, Keys: app.Models.Keys,
		Notice: app.Warn, Changed: app.StatusChanged, Secret: app.Gate.AddSecret,
	}
	if app.spec.FrontEnd.Dialogs {
		options.Ask = func(ctx context.Context, choice protocol.Choice) (protocol.Answer, error) {
			return app.Ask(ctx, protocol.Asked{Choice: &choice})
		}
	}
	return mcp.New(app.servers(app.spec.Config), options)
}

// servers gives those of the flags, then those of the user's and the project's files.
func (app *App) servers(cfg *config.Config) []mcp.Config {
	if app.spec.OnlyTheseServers {
		return app.spec.Servers
	}
	found, problems := mcp.Find(cfg)
	for _, problem := range problems {
		app.WarnOnce(problem)
	}
	return slices.Concat(app.spec.Servers, found)
}

// updateServers makes a change to what the hub should have, and brings it in line.
func (app *App) updateServers(change func()) {
	app.serversMu.Lock()
	defer app.serversMu.Unlock()
	change()
	servers := slices.Concat(app.serversAdded, app.servers(app.settings.Config()))
	for i := range servers {
		servers[i].Off = slices.Contains(app.serversOff, servers[i].Name)
	}
	app.hub.Update(servers)
}

// agentServers gives those that a type of agent has for itself.
func (app *App) agentServers(agentType string) []mcp.Config {
	if agentType == "" {
		return nil
	}
	role := app.library.Library().Agent(agentType)
	if role == nil || app.spec.OnlyTheseServers && !slices.Contains(app.spec.Agents, role) {
		return nil
	}
	return mcp.OfAgent(role)
}

// refreshServers gives a function that brings the hub in line with settings that have changed.
func (app *App) refreshServers() func() {
	last := app.spec.Config
	return func() {
		if cfg := app.settings.Config(); cfg != last {
			last = cfg
			app.updateServers(func() {})
		}
	}
}

// NewHub makes a hub for a command that has no conversation.
func NewHub(models *Models, servers []mcp.Config, version string, notice func(string)) *mcp.Hub {
	return mcp.New(servers, mcp.Options{
		Settings: models.settings, Supervisor: models.Supervisor, Version: version, Keys: models.Keys,
		Notice: notice, Changed: func() {}, Secret: func(string) {},
	})
}
