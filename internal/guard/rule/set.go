package rule

import (
	"encoding/json"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/filepath"
)

// Set is a list of rules. Each method returns the first rule of the given
// behavior that matches, or nil.
type Set []*Rule

func (s Set) find(behavior Behavior, match func(*Rule) bool) *Rule {
	for _, r := range s {
		if r.Behavior == behavior && match(r) {
			return r
		}
	}
	return nil
}

// names reports whether the rule is about a tool that has one of these names.
func (r *Rule) names(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		server := strings.HasPrefix(r.Tool, "mcp__") && strings.Count(r.Tool, "__") == 1
		return glob(r.Tool, name, false) || server && strings.HasPrefix(name, r.Tool+"__")
	})
}

// Tool matches rules about a whole tool, known by any of names.
func (s Set) Tool(behavior Behavior, names ...string) *Rule {
	return s.find(behavior, func(r *Rule) bool { return r.Spec == "" && r.names(names) })
}

// Param matches rules about one of a call's arguments.
func (s Set) Param(behavior Behavior, names []string, input json.RawMessage) *Rule {
	return s.find(behavior, func(r *Rule) bool {
		var args map[string]json.RawMessage
		if r.param == "" || !r.names(names) || json.Unmarshal(input, &args) != nil {
			return false
		}
		for name, raw := range args {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // a string loses its quotes; other values stay as written
			// Tools decode their arguments without regard to case.
			if strings.EqualFold(name, r.param) && glob(r.value, text, false) {
				return true
			}
		}
		return false
	})
}

// Named matches rules about a sub-agent type, or a skill with its arguments.
func (s Set) Named(behavior Behavior, names []string, target string) *Rule {
	return s.find(behavior, func(r *Rule) bool {
		patterns := []string{r.Spec}
		if r.names([]string{"Agent", "Task"}) { // a type's name has no comma, so it may list several
			patterns = strings.Split(r.Spec, ",")
		}
		return r.Spec != "" && r.param == "" && r.names(names) && slices.ContainsFunc(patterns, func(pattern string) bool {
			return wildcard(strings.Replace(strings.TrimSpace(pattern), ":*", " *", 1), target)
		})
	})
}

// Fetch matches rules about a URL's host.
func (s Set) Fetch(behavior Behavior, address string) *Rule {
	return s.find(behavior, func(r *Rule) bool {
		domain, ok := strings.CutPrefix(r.Spec, "domain:")
		return ok && r.Tool == "WebFetch" && Host(address) != "" && glob(strings.ToLower(strings.TrimSpace(domain)), Host(address), false)
	})
}

// Connection matches rules about a host and port. A rule with no port covers them all.
func (s Set) Connection(behavior Behavior, host, port string) *Rule {
	return s.find(behavior, func(r *Rule) bool {
		wantHost, wantPort, err := net.SplitHostPort(r.Spec)
		if err != nil {
			wantHost = strings.Trim(r.Spec, "[]")
			wantPort = port
		}
		matches := glob(canonical(wantHost), canonical(host), false) && glob(wantPort, port, false)
		return r.Tool == Network && (r.Spec == "" || matches)
	})
}

func canonical(host string) string {
	if net.ParseIP(host).IsLoopback() {
		return "localhost"
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// Host is a URL's host as rules name it, or "" if it has none.
func Host(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

// Read matches rules about reading a path.
func (s Set) Read(behavior Behavior, path string) *Rule { return s.path(behavior, readers, path) }

// Write matches rules about writing a path.
func (s Set) Write(behavior Behavior, path string) *Rule { return s.path(behavior, writers, path) }

func (s Set) path(behavior Behavior, family func(string) bool, path string) *Rule {
	for i, r := range s {
		if r.path == nil || r.Behavior != behavior || r.path.negated || !family(r.Tool) || !r.path.Match(path) {
			continue
		}
		carved := r.path.relative && s[i+1:].find(behavior, func(later *Rule) bool {
			return later.path != nil && later.path.negated && later.Source == r.Source && family(later.Tool) && later.path.Match(path)
		}) != nil
		if !carved {
			return r
		}
	}
	return nil
}

// Singles matches a Read allow rule that picks path out by name. One that covers
// a whole folder says nothing of the secrets in it.
func (s Set) Singles(path string) *Rule {
	return s.find(Allow, func(r *Rule) bool {
		if r.path == nil || !readers(r.Tool) || !r.path.Match(path) {
			return false
		}
		name := filepath.Base(r.Spec)
		return strings.Trim(name, "*") != "" && doublestar.MatchUnvalidated(name, filepath.Base(path))
	})
}

// Unreadable lists the patterns of the deny and ask rules about reading.
func (s Set) Unreadable() []*Path { return s.restricted(readers) }

// Unwritable lists the patterns of the deny and ask rules about writing.
func (s Set) Unwritable() []*Path { return s.restricted(writers) }

func (s Set) restricted(family func(string) bool) []*Path {
	var paths []*Path
	for _, r := range s {
		if r.path != nil && r.Behavior != Allow && !r.path.negated && family(r.Tool) {
			paths = append(paths, r.path)
		}
	}
	return paths
}

// Restricts reports whether any deny or ask rule looks inside shell lines.
func (s Set) Restricts() bool {
	return slices.ContainsFunc(s, func(r *Rule) bool { return r.Behavior != Allow && (r.command != nil || r.path != nil) })
}

// Catches matches deny or ask rules against any part of a line.
func (s Set) Catches(behavior Behavior, line *cmdline.Line) *Rule {
	return s.find(behavior, func(r *Rule) bool {
		if r.command == nil {
			return false
		}
		// "curl * | sh" is about a chain; "git * main" must not be stretched over one.
		if strings.ContainsAny(r.command.whole, "|&;") || line.Err != nil {
			tight := func(text string) string { return strings.Join(strings.Fields(text), "") }
			if slices.ContainsFunc(append(slices.Clip(line.Chains), line.Text), func(chain string) bool {
				return wildcard(tight(r.command.whole), tight(chain))
			}) {
				return true
			}
		}
		return slices.ContainsFunc(line.Commands, r.command.catches) ||
			slices.ContainsFunc(line.Commands, r.command.catchesWrapped)
	})
}

// Exactly matches an allow rule that spells out the whole line.
func (s Set) Exactly(line *cmdline.Line) *Rule {
	return s.find(Allow, func(r *Rule) bool { return r.command != nil && r.Spec == strings.TrimSpace(line.Text) })
}

// Covers matches an allow rule against one command, its redirections aside.
func (s Set) Covers(c *cmdline.Command) *Rule {
	return s.find(Allow, func(r *Rule) bool { return r.command != nil && r.command.covers(c) })
}

// CoversRedirect matches an allow rule that names where c's output goes.
func (s Set) CoversRedirect(c *cmdline.Command, redirect cmdline.Redirect) *Rule {
	return s.find(Allow, func(r *Rule) bool {
		return r.command != nil && redirect.Target.Known && r.command.redirects(c, redirect) && (r.command.command == "" || r.command.covers(c))
	})
}
