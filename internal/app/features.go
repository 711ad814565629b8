package app

import (
	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/command"
	"lathe/internal/conversation"
	"lathe/internal/feature/autocompact"
	"lathe/internal/feature/bash"
	"lathe/internal/feature/bestof"
	"lathe/internal/feature/briefing"
	"lathe/internal/feature/codeindex"
	"lathe/internal/feature/diagnostics"
	"lathe/internal/feature/files"
	"lathe/internal/feature/frames"
	"lathe/internal/feature/goal"
	"lathe/internal/feature/mentions"
	"lathe/internal/feature/plan"
	"lathe/internal/feature/plugins"
	"lathe/internal/feature/question"
	"lathe/internal/feature/receipt"
	"lathe/internal/feature/review"
	"lathe/internal/feature/skills"
	"lathe/internal/feature/structured"
	"lathe/internal/feature/styles"
	"lathe/internal/feature/tasks"
	"lathe/internal/feature/title"
	"lathe/internal/feature/web"
	"lathe/internal/lsp"
	"lathe/internal/protocol"
	"lathe/internal/tool"
	"lathe/internal/tool/file"
	"lathe/internal/tool/recall"
	"lathe/internal/tool/search"
	"lathe/internal/tool/todo"
)

// features is all that an agent can do. The order is that of the tools and the
// facts in a request, of the commands in a menu, and of the calls at each point of a turn.
func (app *App) features() ([]agent.Feature, error) {
	spec := app.spec
	mention := mentions.Reader{Elsewhere: app.hub.Mention}
	features := []agent.Feature{
		command.Feature(command.Options{Session: app.Session, Store: app.Store, Models: app.Models.Choices}),
		review.Feature(app.supervisor.Environ),
		briefing.Project(app.supervisor.Environ),
		app.fileTools,
		bash.Feature(bash.Options{Supervisor: app.supervisor, Env: app.commandEnv, User: app.shell, Tasks: app.team.Tasks}),
		tasks.Feature(app.team.Tasks),
		tools(func(a *agent.Agent) []*tool.Tool { return search.Tools(a.Workspace(), app.Index.Outliner) }),
		tools(logTools),
		mention.Feature,
		app.Index.Feature,
		web.Feature,
		plan.Feature(spec.Mode),
		question.Feature,
		autocompact.Feature,
		briefing.Instructions(spec.NoInstructions),
		app.team.Feature,
	}
	if spec.Schema != "" {
		answer, err := structured.Feature(spec.Schema)
		if err != nil {
			return nil, err
		}
		features = append(features, answer)
	}
	features = append(features,
		plugins.Options{Supervisor: app.supervisor, Reload: func() { app.Reload() }}.Feature,
		app.hooks.Feature,
		app.hub.Feature(app.agentServers, app.refreshServers()),
		skills.Feature(skills.Options{Library: app.library, Only: spec.Skills, Mentions: mention.Read, AgentTypes: app.team.Types, Fork: app.team.Fork}),
		bestof.Feature(spec.BestOf),
		frames.Feature,
		diagnostics.Feature(diagnostics.Options{Supervisor: app.supervisor, Index: app.Index.Project, Servers: app.languageServers, Shell: app.shell}),
		receipt.Feature(app.testFinder()),
		goal.Feature(goal.Options{Until: spec.Until, AcceptChanges: spec.AcceptTestChanges, Supervisor: app.supervisor, Env: app.commandEnv, User: app.shell}),
		app.styles().Feature,
		briefing.Closing(spec.AppendPrompt),
	)
	if spec.FrontEnd.Dialogs {
		features = append(features, title.Feature, app.hooks.StatusLine)
	}
	return append(features, spec.Features...), nil
}

func (app *App) styles() styles.Styles {
	return styles.Styles{Library: app.library, Warn: app.WarnOnce}
}

// commandEnv gives the variables that commands get besides those of the settings.
func (app *App) commandEnv() []string {
	return plugins.WithPrograms(app.settings.Config(), app.hooks.Exported())
}

func (app *App) languageServers() []lsp.Server {
	return plugins.LanguageServers(app.settings.Config(), app.WarnOnce)
}

// testFinder is nil under a limit, where a reminder to test could turn finished work into a failure.
func (app *App) testFinder() *code.Project {
	if app.spec.MaxTurns > 0 || app.spec.MaxBudget > 0 {
		return nil
	}
	return app.Index.Project
}

// tools is a feature that has nothing else.
func tools(equip func(*agent.Agent) []*tool.Tool) agent.Feature {
	return func(a *agent.Agent) agent.Parts { return agent.Parts{Tools: equip(a)} }
}

// logTools gives the tools with which an agent keeps and consults its own log.
func logTools(a *agent.Agent) []*tool.Tool {
	save := func(todos []protocol.Todo) {
		a.Log.Append(conversation.Record{Todos: &todos})
		if a.IsMain() {
			a.Emit(protocol.TodosChanged{Todos: todos})
		}
	}
	return []*tool.Tool{todo.Tool(save), recall.Tool(a.Log.Path(), a.PageBytes)}
}

// shareBuffers lets the file tools see an editor's unsaved text. A private copy has none.
func (app *App) shareBuffers(ws *tool.Workspace, f *file.Files) {
	if buffers := app.spec.Buffers; buffers != nil && ws.Copy == "" {
		f.Buffer, f.Saved = buffers.Read, buffers.Saved
	}
}

// fileTools keeps hold of the main agent's, for SeedRead.
func (app *App) fileTools(a *agent.Agent) agent.Parts {
	keep := func(_ *tool.Workspace, f *file.Files) {
		if a.IsMain() {
			app.mainFiles.Store(f)
		}
	}
	return files.Feature(codeindex.Parse, app.shareBuffers, keep)(a)
}
