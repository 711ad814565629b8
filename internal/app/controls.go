package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/feature/mcp"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// These are what a program that runs lathe may ask of a session while it runs.

// Reload reads the settings, the plugins, the skills and the servers again, and counts the problems in them.
func (app *App) Reload() (problems int) {
	_, broken := app.settings.Reload().Plugins()
	app.library.Refresh()
	app.updateServers(func() {})
	return len(broken) + len(app.library.Library().Problems)
}

// Settings is the settings in force.
func (app *App) Settings() *config.Config { return app.settings.Config() }

// ChangeOptions changes what flags said about the settings.
func (app *App) ChangeOptions(change func(*config.Options)) error {
	return app.settings.ChangeOptions(change)
}

// Rename gives the conversation a title.
func (app *App) Rename(title string) {
	app.Main().Log.Append(conversation.Record{Title: title})
	app.StatusChanged()
}

// StopJob ends a command that runs in the background.
func (app *App) StopJob(ctx context.Context, id string) error {
	kill := app.Main().Tool("TaskStop")
	if kill == nil {
		return errors.New("this session runs no commands")
	}
	call, err := kill.Prepare(llm.JSON(map[string]string{"task_id": id}))
	if err != nil {
		return err
	}
	result, err := call.Run(ctx, tool.Grant{ID: llm.NewCallID(), Progress: func(string) {}})
	if err == nil && result.IsError && slices.ContainsFunc(app.Status().Running, func(job protocol.Option) bool { return job.Value == id }) {
		return errors.New(result.Text)
	}
	return err
}

// ReadFile reads a file that the model could read unasked.
func (app *App) ReadFile(path string) (absolute string, data []byte, err error) {
	absolute = app.Main().Workspace().Abs(path)
	if !paths.WithinAny(paths.Resolve(absolute), app.Gate.Folders()) || app.Gate.HiddenThroughLinks(absolute) {
		return "", nil, fmt.Errorf("%s is outside the working folders, or may not be read", path)
	}
	data, _, err = textfile.Read(absolute, 64<<20)
	return absolute, data, err
}

// SeedRead counts a file as read by the model, unless it has changed since a time.
func (app *App) SeedRead(ctx context.Context, path string, asOf time.Time) {
	absolute := app.Main().Workspace().Abs(path)
	if !app.Gate.HiddenThroughLinks(absolute) {
		app.mainFiles.Load().Seed(ctx, absolute, asOf)
	}
}

// ReadResource gives the contents of an MCP server's resource, as the server sent them.
func (app *App) ReadResource(ctx context.Context, server, uri string) (json.RawMessage, error) {
	return app.hub.Resource(ctx, server, uri)
}

// ToggleServer turns an MCP server off or on, for this session. It waits for one that is turned on.
func (app *App) ToggleServer(ctx context.Context, name string, on bool) error {
	if err := app.hub.Check(name); err != nil {
		return err
	}
	app.updateServers(func() {
		app.serversOff = slices.DeleteFunc(app.serversOff, func(other string) bool { return other == name })
		if !on {
			app.serversOff = append(app.serversOff, name)
		}
	})
	if !on {
		return nil
	}
	return app.hub.Await(ctx, name)
}

// SetServers replaces the MCP servers that an earlier call added, and gives those.
func (app *App) SetServers(servers []mcp.Config) (earlier []mcp.Config) {
	app.updateServers(func() { earlier, app.serversAdded = app.serversAdded, servers })
	return earlier
}

// AwaitServer waits for an MCP server to connect, and says why it has not.
func (app *App) AwaitServer(ctx context.Context, name string) error { return app.hub.Await(ctx, name) }
