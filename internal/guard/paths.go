package guard

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// locate gives a path's place. A rule that restricts needs to match either name; one that allows, both.
func (v *verdict) locate(path string) paths.Place {
	if at, known := v.places[path]; known {
		return at
	}
	ws := v.req.Workspace
	at := paths.Place{Named: filepath.Clean(path), Real: paths.Resolve(path)}
	if ws.Copy != "" && paths.Within(at.Named, ws.Root) && !paths.WithinAny(at.Named, ws.Shared) {
		private := paths.Resolve(ws.Copy)
		at.Real = paths.Resolve(private + strings.TrimPrefix(path, ws.Root))
		if paths.Within(at.Real, private) {
			at.Real = ws.Root + strings.TrimPrefix(at.Real, private)
		}
	}
	v.places[path] = at
	return at
}

// show names a place for a message.
func (v *verdict) show(at paths.Place) string {
	shown := tool.ShowPath(v.req.Workspace.Rel(at.Named))
	if at.Real != at.Named {
		shown += " (which leads to " + tool.ShowPath(v.req.Workspace.Rel(at.Real)) + ")"
	}
	return shown
}

type pathMatcher func(rule.Behavior, string) *rule.Rule

func (v *verdict) restrictPath(match pathMatcher, at paths.Place) {
	either := func(b rule.Behavior) *rule.Rule { return cmp.Or(match(b, at.Named), match(b, at.Real)) }
	if cmp.Or(either(rule.Deny), either(rule.Ask)) != nil {
		v.restrict(either, v.show(at))
	}
}

func allowsPath(match pathMatcher, at paths.Place) *rule.Rule {
	if r := match(rule.Allow, at.Named); r != nil && match(rule.Allow, at.Real) != nil {
		return r
	}
	return nil
}

// readable reports whether a place needs no approval to be read.
func (v *verdict) readable(at paths.Place) bool {
	p := v.policy
	free := paths.WithinAny(at.Real, p.folders) || paths.WithinAny(at.Real, p.free) || paths.WithinAny(at.Real, p.writable)
	return free || v.isOwnTemporary(at.Real) || v.allowedBy(allowsPath(p.rules.Read, at))
}

// isForeign reports whether a path on Windows, or where it leads, is one that lathe must not look at unasked.
func (v *verdict) isForeign(path string) bool {
	if !filepath.OnWindows {
		return false
	}
	at := v.locate(path)
	if paths.Foreign(at.Real) {
		return !paths.WithinAny(at.Real, v.policy.folders)
	}
	return paths.Foreign(at.Named)
}

// restrictForeign asks if any rule could apply, since such a path may be another name for any file.
func (v *verdict) restrictForeign(path string) {
	v.restrictPath(v.policy.rules.Read, v.locate(path))
	if len(v.policy.rules.Unreadable())+len(v.policy.rules.Unwritable()) > 0 || !v.bypassed() {
		v.offerRule("")
		v.mustAsk(byGuard, "lathe cannot tell which file %s is: it is on another machine, a device, or on no drive", tool.ShowPath(path))
	}
}

func (v *verdict) read(path string) {
	if v.isForeign(path) {
		v.restrictForeign(path)
		return
	}
	at := v.locate(path)
	v.restrictPath(v.policy.rules.Read, at)
	v.reads = append(v.reads, at.Real)
	v.guardSecret(at, showing)
	if v.readable(at) || v.bypassed() || v.allowedBy(v.policy.rules.Tool(rule.Allow, append(v.names(), "Read")...)) {
		return
	}
	dir := at.Real
	if !paths.IsDir(dir) {
		dir = filepath.Dir(dir)
	}
	save := v.pathRule("Read", dir) + "/**)"
	if paths.Within(v.policy.config.Dirs.Home, dir) { // too much to give away for one file
		save = ""
	}
	v.ask(save, "%s is outside the working folders", v.show(at))
	v.flags = append(v.flags, "--add-dir "+tool.ShowPath(dir))
}

// pathRule is the start of a rule about exactly this path, without its closing parenthesis.
func (v *verdict) pathRule(toolName, path string) string {
	if rel := v.req.Workspace.Rel(path); !filepath.IsAbs(rel) {
		return toolName + "(./" + rule.Escape(rel)
	}
	return toolName + "(/" + rule.Escape(path)
}

func (v *verdict) write(path string) {
	at, rules := v.locate(path), v.policy.rules
	if v.isForeign(path) {
		v.restrictPath(rules.Write, at)
		v.restrictForeign(path)
	} else {
		v.restrictWrite(at)
	}
	if paths.WithinAny(at.Real, v.policy.writable) {
		return
	}
	v.touches = append(v.touches, at.Real)
	v.reads = append(v.reads, at.Real)
	if v.mode == protocol.ModePlan {
		v.deny(byMode, "plan mode changes no files; present the plan, and make the change once it is approved")
	}
	if v.bypassed() || v.guardProtected(at) {
		return
	}
	if v.mode == protocol.ModeAuto && v.isOwnTemporary(at.Real) {
		return
	}
	inside := paths.WithinAny(at.Real, v.policy.folders)
	switch {
	case v.allowedBy(allowsPath(rules.Write, at)):
	case !inside:
		v.ask("", "%s is outside the working folders", v.show(at))
		v.flags = append(v.flags, "--add-dir "+tool.ShowPath(filepath.Dir(at.Real)))
	case !v.editsFreely() && !v.allowedBy(rules.Tool(rule.Allow, v.names()...)):
		v.ask(v.editRule(at), "it changes %s", v.show(at))
		v.flags = append(v.flags, "--permission-mode acceptEdits")
	case !v.restorable(at) && v.by == byMode:
		v.ask("", "%s is too large for undo to restore", v.show(at))
	}
	if !inside {
		v.warning = "Undo does not cover files outside the working folders."
	}
}

// editRule is the rule to offer for "always" on a change. It covers the file's folder or,
// at the top of a working folder, the file alone: a rule for everything is a mode.
func (v *verdict) editRule(at paths.Place) string {
	if at.Named != at.Real { // an allow must match both names
		return ""
	} else if dir := filepath.Dir(at.Real); !slices.Contains(v.policy.folders, dir) {
		return v.pathRule("Edit", dir) + "/**)"
	}
	return v.pathRule("Edit", at.Real) + ")"
}

func (v *verdict) editsFreely() bool {
	return v.mode == protocol.ModeAcceptEdits || v.mode == protocol.ModeAuto
}

// restrictWrite applies what holds for a write by any route.
func (v *verdict) restrictWrite(at paths.Place) {
	v.restrictPath(v.policy.rules.Write, at)
	v.restrictPath(func(b rule.Behavior, path string) *rule.Rule {
		if b == rule.Deny { // an edit shows the file, and whether a text is in it
			return v.policy.rules.Read(b, path)
		}
		return nil
	}, at)
	v.guardSecret(at, changing)
}
