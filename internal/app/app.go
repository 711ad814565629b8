// Package app is the only wiring: from settings and flags to a running session.
package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/feature/codeindex"
	"lathe/internal/feature/hooks"
	"lathe/internal/feature/mcp"
	"lathe/internal/feature/subagents"
	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/session"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool"
	"lathe/internal/tool/file"
	"lathe/internal/window/instructions"
)

// App is a running session, and the parts of it that a front end is handed besides.
type App struct {
	*session.Session
	Index  *codeindex.Index
	Store  conversation.Store
	Models *Models
	Gate   *guard.Gate

	spec       Spec
	settings   *config.Live
	supervisor *proc.Supervisor
	shell      *usershell.State
	library    *skill.Live
	team       *subagents.Team
	hooks      *hooks.Hooks
	hub        *mcp.Hub
	encodings  *textfile.Encodings
	mainFiles  atomic.Pointer[file.Files]

	// serversMu orders changes to the hub, and guards what the program that runs lathe has asked of it.
	serversMu    sync.Mutex
	serversAdded []mcp.Config
	serversOff   []string
}

// Open builds a session and starts it. It is closed when ctx ends, whatever its front end is doing.
func Open(ctx context.Context, spec Spec) (_ *App, err error) {
	app := &App{Session: session.New(spec.FrontEnd), Store: conversation.StoreIn(spec.Config.Dirs), spec: spec}
	app.settings = config.Follow(spec.Config, app.Warn)
	app.Models = NewModels(app.settings, spec.FallbackModel)
	app.Models.attended, app.Models.notice = spec.FrontEnd.Dialogs, app.WarnOnce
	app.supervisor = app.Models.Supervisor
	defer func() {
		if err != nil {
			app.supervisor.Close()
		}
	}()
	app.tellAtStart()
	if err := app.buildServices(); err != nil {
		return nil, err
	}
	role, err := app.mainRole()
	if err != nil {
		return nil, err
	}
	choice, err := app.firstChoice(ctx, role)
	if err != nil {
		return nil, err
	}
	features, err := app.features()
	if err != nil {
		return nil, err
	}
	log, err := spec.Conversation.open(app.Store, app.Gate.Mask, app.Warn)
	if err != nil {
		return nil, err
	}
	app.tellUnused()
	app.Start(app.sessionOptions(choice, role, features), log)
	context.AfterFunc(ctx, func() { _ = app.Close() }) // whoever else calls Close is given the error
	return app, nil
}

// Choices lists the models that the user can pick.
func (app *App) Choices(ctx context.Context) []protocol.Option { return app.Models.Choices(ctx) }

// buildServices makes what the features share. None of it starts a process yet.
func (app *App) buildServices() (err error) {
	spec, dirs := app.spec, app.spec.Config.Dirs
	options := guard.Options{
		Mode: spec.Mode, Allow: spec.Allow, Deny: spec.Deny, AddDirs: spec.AddDirs,
		Free: []string{app.Store.Outputs()}, Writable: []string{filepath.Dir(instructions.MemoryFile(dirs))},
		Secrets: app.Models.Keys(), Notice: app.Warn,
	}
	if spec.FrontEnd.Approves {
		options.Ask, options.SetMode = app.AskPermission, app.SetMode
	}
	app.Gate, err = guard.New(app.settings, options)
	if err != nil {
		return err
	}
	app.Models.Watch(app.Gate.AddSecret)
	app.shell = &usershell.State{Loader: usershell.NewLoader(app.supervisor, spec.Config.Getenv("SHELL"), dirs.Home, app.Warn)}
	app.library = skill.Follow(app.settings, spec.Agents, app.Gate.Hidden)
	app.team = subagents.NewTeam(app.library)
	app.encodings, err = spec.Config.FileEncodings()
	if err != nil {
		return err
	}
	app.Index = codeindex.Open(dirs, app.encodings, app.Gate.Hidden)
	app.hub = app.newHub()
	app.hooks = &hooks.Hooks{
		Runner: hook.NewRunner(app.settings, app.supervisor, spec.Hooks, app.Warn), Supervisor: app.supervisor,
		Submit: app.Submit, Consult: app.team.Consult, CallServer: app.hub.Call,
	}
	return nil
}

// mainRole is the definition that --agent or the "agent" setting gives the main agent, or an empty one.
func (app *App) mainRole() (*skill.Agent, error) {
	name := app.spec.Agent
	if name == "" {
		if _, err := app.spec.Config.Get("agent", &name); err != nil || name == "" {
			return &skill.Agent{}, err
		}
	}
	library := app.library.Library()
	if role := library.Agent(name); role != nil {
		return role, nil
	}
	var names []string
	for _, role := range library.Agents {
		names = append(names, role.Name)
	}
	return nil, fmt.Errorf("there is no agent %q; the agents are %s", name, strings.Join(names, ", "))
}

// firstChoice connects the model. A person may start without one, and pick one then.
func (app *App) firstChoice(ctx context.Context, role *skill.Agent) (choice agent.Choice, err error) {
	choice.Effort = app.spec.Effort
	if choice.Effort == "" {
		_, err = app.spec.Config.Get("effortLevel", &choice.Effort)
	}
	if err := cmp.Or(err, session.CheckEffort(choice.Effort)); err != nil {
		return choice, err
	}
	choice.Client, choice.Err = app.Models.Connect(ctx, app.spec.Model)
	if choice.Err != nil && app.spec.FrontEnd.Dialogs && ctx.Err() == nil {
		return choice, nil
	}
	if choice.Err != nil {
		return choice, choice.Err
	}
	if _, err := app.Models.Fallback(ctx, choice.Client); err != nil {
		return choice, fmt.Errorf("--fallback-model: %w", err)
	}
	if app.spec.Model == "" && role.Model != "" && role.Model != "inherit" {
		choice.Client, err = app.Models.Beside(ctx, choice.Client, role.Model)
	}
	return choice, err
}

func (app *App) sessionOptions(choice agent.Choice, role *skill.Agent, features []agent.Feature) session.Options {
	spec, dirs := app.spec, app.spec.Config.Dirs
	services := &agent.Services{Session: app.Session, Settings: app.settings, Gate: app.Gate, Models: app.Models, Features: features}
	budget := agent.NewBudget(spec.MaxBudget)
	options := session.Options{
		Models: app.Models, Choice: choice, Keys: app.Models.Keys(), Release: app.release,
		MayBypass: spec.MayBypass || app.Gate.Mode() == protocol.ModeBypass,
	}
	options.NewAgent = func(log *conversation.Log) *agent.Agent {
		workspace := &tool.Workspace{Root: dirs.Root, Home: dirs.Home, Spill: filepath.Join(app.Store.Outputs(), log.ID()), Mask: app.Gate.Mask}
		workspace.Secrets = app.Gate.Secrets()
		workspace.Encodings = app.encodings.Fresh()
		main := agent.Spec{
			Log: log, Prompt: spec.SystemPrompt, MaxSteps: spec.MaxTurns,
			Scope: agent.Scope{Tools: tool.BuiltIn(spec.Tools), Workspace: workspace, Budget: budget},
		}
		main = app.team.Assume(main, role, app.settings.Config(), app.Gate, app.WarnOnce)
		if main.Prompt == nil {
			main.Prompt = app.styles().Prompt(app.settings.Config())
		}
		return agent.New(services, main)
	}
	if spec.Conversation.Forget {
		options.Discard = app.forget
	}
	return options
}

func (app *App) forget(log *conversation.Log) error {
	if len(log.State().Said) == 0 { // then it never reached the disk
		return nil
	}
	return app.Store.Delete(log.Path())
}

func (app *App) release() {
	app.hooks.Runner.Drain()
	app.hub.Close()
	app.Index.Close()
	app.supervisor.Close()
	app.Gate.Close()
}
