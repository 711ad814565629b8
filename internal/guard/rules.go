package guard

import (
	"fmt"
	"os"
	"slices"

	"lathe/internal/config"
	"lathe/internal/guard/rule"
	"lathe/internal/tool"
)

// sessionSource is the source of the rules that last until lathe ends.
const sessionSource = "this session"

// Rules lists the rules in force, each with its source.
func (g *Gate) Rules() rule.Set { return g.current().rules }

// Folders lists the working folders.
func (g *Gate) Folders() []string { return g.current().folders }

// Hides reports whether a rule denies the whole tool, so that the model should not be offered it.
func (g *Gate) Hides(t *tool.Tool) bool {
	rules := g.policy.Load().rules
	denied := func(name string) bool { return rules.Tool(rule.Deny, name) != nil }
	return t.Withheld(denied) || rules.Tool(rule.Deny, ruleNames(t)...) != nil
}

// ruleNames gives the names by which a rule can mean a tool. A rule about Edit is about every tool that writes.
func ruleNames(t *tool.Tool) []string {
	if t.Does == tool.Write {
		return append(t.GuardedNames(), "Edit")
	}
	return t.GuardedNames()
}

// Idle describes each rule that can never apply, since it names none of these tools and no other that is known,
// or since its path lacks the second slash of an absolute one.
func (g *Gate) Idle(tools []*tool.Tool) (problems []string) {
	for _, r := range g.policy.Load().unfamiliar {
		if !slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Named(r.Tool) }) {
			problems = append(problems, fmt.Sprintf("%s: the rule %q names no tool that lathe has", r.Source, r.Text))
		}
	}
	for _, r := range g.policy.Load().rules {
		if r.LooksAbsolute() {
			problems = append(problems, fmt.Sprintf("%s: the rule %q matches nothing; for an absolute path, begin it with //", r.Source, r.Text))
		}
	}
	return problems
}

// AddRules adds rules for the rest of the session. Behavior is "allow", "ask" or "deny".
func (g *Gate) AddRules(behavior string, rules []string) error {
	err := g.add(sessionSource, rule.Behavior(behavior), rules)
	g.compile()
	return err
}

// ParseGrants reads allow rules, as for Request.Grants. One that cannot match is reported and left out.
func (g *Gate) ParseGrants(source string, texts []string) (grants rule.Set) {
	for _, text := range rule.Split(texts...) {
		rules, err := g.parse(source, rule.Allow, []string{text})
		if err != nil {
			g.notice("%s: %v", source, err)
		}
		grants = append(grants, rules...)
	}
	return grants
}

// SaveRules adds rules to those kept for this project, outside it.
func (g *Gate) SaveRules(behavior string, rules []string) error {
	parsed, err := g.parse("", rule.Behavior(behavior), rules)
	if err != nil {
		return err
	}
	err = config.UpdateRules(g.dirs.SavedSettings(), behavior, func(saved []string) []string {
		for _, r := range parsed {
			if !slices.Contains(saved, r.Text) {
				saved = append(saved, r.Text)
			}
		}
		return saved
	})
	g.settings.Reload()
	// If the file could not be saved or is not among the sources, they still hold for now.
	for _, r := range parsed {
		if !slices.ContainsFunc(g.Rules(), func(have *rule.Rule) bool { return have.Text == r.Text && have.Behavior == r.Behavior }) {
			_ = g.AddRules(behavior, []string{r.Text})
		}
	}
	return err
}

// RemoveRule takes a rule out of the session and out of lathe's own settings
// files. It does not edit Claude Code's files, or the administrator's.
func (g *Gate) RemoveRule(text string) error {
	defer g.current()
	defer g.settings.Reload()
	if !slices.ContainsFunc(g.Rules(), func(r *rule.Rule) bool { return r.Text == text }) {
		return fmt.Errorf("there is no rule %s", text)
	}
	g.mu.Lock()
	g.added = slices.DeleteFunc(g.added, func(r *rule.Rule) bool { return r.Text == text })
	g.mu.Unlock()
	g.compile()
	var kept error
	for _, r := range g.Rules() {
		if r.Text != text {
			continue
		}
		if r.Source != g.dirs.SavedSettings() && r.Source != g.dirs.UserSettings() {
			kept = fmt.Errorf("%s is still set in %s, which lathe does not edit", text, r.Source)
		} else if err := config.UpdateRules(r.Source, string(r.Behavior), func(saved []string) []string {
			return slices.DeleteFunc(saved, func(have string) bool { return have == text })
		}); err != nil {
			return err
		}
	}
	return kept
}

// AddDir adds a working folder for the rest of the session.
func (g *Gate) AddDir(dir string) error {
	err := g.addDirs([]string{dir})
	g.compile()
	return err
}

func (g *Gate) addDirs(dirs []string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, dir := range dirs {
		dir = g.workspace().Abs(dir)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("cannot add %s to the working folders: it is not a folder", dir)
		}
		g.options.AddDirs = append(g.options.AddDirs, dir)
	}
	return nil
}

func (g *Gate) workspace() *tool.Workspace {
	return &tool.Workspace{Root: g.dirs.Root, Home: g.dirs.Home}
}

func (g *Gate) add(source string, behavior rule.Behavior, texts []string) error {
	rules, err := g.parse(source, behavior, texts)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.added = append(g.added, rules...)
	return nil
}

func (g *Gate) parse(source string, behavior rule.Behavior, texts []string) (rule.Set, error) {
	if behavior != rule.Allow && behavior != rule.Ask && behavior != rule.Deny {
		return nil, fmt.Errorf("%q is not allow, ask or deny", behavior)
	}
	var rules rule.Set
	for _, text := range rule.Split(texts...) {
		r, err := rule.Parse(text, behavior, rule.Origin{Source: source, Root: g.dirs.Root, Base: g.dirs.Root, Home: g.dirs.Home})
		if err != nil {
			return nil, fmt.Errorf("the rule %q can never match: %w", text, err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}
