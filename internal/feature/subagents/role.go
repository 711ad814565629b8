package subagents

import (
	"cmp"
	"fmt"
	"slices"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/tool"
)

// narrow takes from a scope what a definition does not give.
func narrow(scope agent.Scope, role *skill.Agent) agent.Scope {
	scope.Tools = scope.Tools.Only(toolsOf(role)).Without(role.Barred)
	scope.ReadOnly = scope.ReadOnly || role.ReadOnly()
	return scope
}

// toolsOf gives a definition's list of tools, with those of the servers that it names.
func toolsOf(role *skill.Agent) []string {
	tools := slices.Clone(role.Tools)
	for _, server := range role.ServerNames() {
		if tools != nil {
			tools = append(tools, "mcp__"+tool.CleanName(server))
		}
	}
	return tools
}

// Assume gives the main agent a definition. Its list of tools is the agent's
// alone, so that one which only delegates can have sub-agents that do the work.
func (team *Team) Assume(spec agent.Spec, role *skill.Agent, cfg *config.Config, gate *guard.Gate, warn func(string)) agent.Spec {
	spec.OwnTools = tool.Set{}.Only(toolsOf(role)).Without(role.Barred)
	spec.Scope.ReadOnly = role.ReadOnly()
	spec.Scope.Hooks = role.Hooks
	return team.describe(spec, role, cfg, gate, warn)
}

// describe adds a definition's prompt, effort and skills.
func (team *Team) describe(spec agent.Spec, role *skill.Agent, cfg *config.Config, gate *guard.Gate, warn func(string)) agent.Spec {
	spec.Type = role.Name
	prompt, err := role.Instructions(cfg)
	if err != nil {
		warn(fmt.Sprintf("The agent %s runs without its own prompt: %v", role.Name, err))
	}
	if spec.Prompt == nil && prompt != "" {
		spec.Prompt = &prompt
	}
	if agent.ValidEffort(role.Effort) {
		spec.Scope.Effort = role.Effort
	}
	for _, problem := range role.Problems {
		warn(problem)
	}
	for _, name := range role.Skills {
		library := team.library.Library()
		found := cmp.Or(library.Skill(role.Plugin.Qualify(name)), library.Skill(name))
		if found == nil {
			warn(fmt.Sprintf("%s: there is no skill named %s", role.Path, name))
			continue
		}
		if gate.HidesNamed(&tool.Tool{ToolSpec: llm.ToolSpec{Name: "Skill"}}, found.Name) {
			warn(fmt.Sprintf("%s: a rule denies its skill %s, so it runs without", role.Path, name))
			continue
		}
		loaded, err := found.Load(cfg)
		if err != nil {
			warn(fmt.Sprintf("%s: its skill %s cannot be loaded: %v", role.Path, name, err))
			continue
		}
		spec.Facts = append(spec.Facts, conversation.Fact{Shared: true, Key: "the skill " + name, Text: skill.Introduce(name, found.Dir(), found.Plugin.Fill(loaded.Body))})
	}
	return spec
}

// childHooks are those of a sub-agent: its parent's, and its own. A definition's
// Stop hooks are for that agent's own end, so they do not pass further down.
func childHooks(parent *agent.Turn, role *skill.Agent) []hook.Hook {
	hooks := slices.Clone(parent.Scope().Hooks)
	if !parent.IsMain() {
		hooks = slices.DeleteFunc(hooks, func(h hook.Hook) bool { return h.Event == hook.SubagentStop })
	}
	for _, h := range role.Hooks {
		if h.Event == hook.Stop {
			h.Event = hook.SubagentStop
		}
		hooks = append(hooks, h)
	}
	return hooks
}
