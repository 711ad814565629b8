package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/config/plugin"
	"lathe/internal/extend/skill"
	"lathe/internal/guard/rule"
	"lathe/internal/sys/paths"
	"lathe/internal/tool/shell"
)

// invoke gives a skill's text with everything filled in, and applies what it asks for to the rest of the turn.
func (s *skills) invoke(ctx context.Context, t *agent.Turn, one *skill.Skill, args string) (*skill.Loaded, string, error) {
	loaded, err := one.Load(t.Settings.Config())
	if err != nil {
		return nil, "", err
	}
	for _, problem := range loaded.Problems {
		t.Session.WarnOnce(problem)
	}
	ws := t.Workspace()
	if loaded.Withheld {
		t.Session.WarnOnce(ws.Rel(one.Path) + " is not trusted as it stands, so its allowed-tools, hooks and inline commands have no effect. Run `lathe trust`.")
	}
	variables := one.Plugin.Variables()
	variables["CLAUDE_SKILL_DIR"] = one.Dir()
	variables["CLAUDE_PROJECT_DIR"] = ws.Root
	variables["CLAUDE_SESSION_ID"] = t.Main().Log.ID()
	if err := s.apply(ctx, t, loaded, variables); err != nil {
		return nil, "", err
	}
	text, err := loaded.Expand(args, variables, func(line string) (string, error) {
		result := t.Call(ctx, "Bash", map[string]string{"command": line})
		if result.IsError {
			return "", fmt.Errorf("/%s stopped at its command `%s`: %s", one.Name, line, result.Text)
		}
		return shell.Output(result.Text), nil
	})
	if err != nil {
		return nil, "", err
	}
	if one.HasFolder() {
		text = skill.Introduce(one.Name, ws.Rel(one.Dir()), text)
	}
	if strings.TrimSpace(text) == "" {
		return nil, "", fmt.Errorf("%s has no text", one.Path)
	}
	return loaded, text, nil
}

// apply changes the turn's scope, and so nothing for any other agent that is running.
func (s *skills) apply(ctx context.Context, t *agent.Turn, loaded *skill.Loaded, variables map[string]string) error {
	inThisAgent := loaded.Agent == ""
	changesModel := inThisAgent && loaded.Model != "" && loaded.Model != "inherit"
	if choice := t.Session.Choice(); changesModel && choice.Err == nil {
		if _, err := t.Models.Beside(ctx, choice.Client, loaded.Model); err != nil {
			return err
		}
	}
	for i := range loaded.Allowed {
		loaded.Allowed[i] = plugin.Fill(loaded.Allowed[i], variables)
	}
	grant(t, t.Gate.ParseGrants("allowed-tools", loaded.Allowed))
	s.openFolder(t, loaded.Skill)
	t.ChangeScope(func(scope *agent.Scope) {
		scope.Tools = scope.Tools.Without(loaded.Barred)
		scope.Hooks = slices.Concat(scope.Hooks, loaded.Hooks)
		if changesModel {
			scope.Model = loaded.Model
		}
		if inThisAgent && agent.ValidEffort(loaded.Effort) {
			scope.Effort = loaded.Effort
		}
	})
	return nil
}

// openFolder lets the agent read the other files of one of the user's own
// skills. They lie outside the project, and it may need them in any later turn.
func (s *skills) openFolder(t *agent.Turn, one *skill.Skill) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if one.InProject || one.Plugin != nil || !one.HasFolder() || s.folders[one.Path] != nil {
		return
	}
	texts := []string{"Read(/" + one.Dir() + "/**)", "Read(/" + paths.Resolve(one.Dir()) + "/**)"}
	s.folders[one.Path] = t.Gate.ParseGrants("allowed-tools", texts)
	grant(t, s.folders[one.Path])
}

func grant(t *agent.Turn, rules rule.Set) {
	t.ChangeScope(func(scope *agent.Scope) { scope.Grants = slices.Concat(scope.Grants, rules) })
}
