package agent

import (
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

func onPath(e tool.Effect) bool {
	return e.Action == tool.Read || e.Action == tool.Search || e.Action == tool.Write
}

func reads(e tool.Effect) bool {
	return e.Action == tool.Read || e.Action == tool.Search || e.ReadOnly
}

func onlyReads(effects []tool.Effect) bool {
	return len(effects) > 0 && !slices.ContainsFunc(effects, func(e tool.Effect) bool { return !reads(e) })
}

// conflict reports whether two calls must keep their order.
func conflict(a, b []tool.Effect) bool {
	return slices.ContainsFunc(a, func(x tool.Effect) bool {
		return slices.ContainsFunc(b, func(y tool.Effect) bool { return clash(x, y) })
	})
}

func clash(x, y tool.Effect) bool {
	either := func(action tool.Action) bool { return x.Action == action || y.Action == action }
	switch {
	case reads(x) && reads(y):
		return false
	case x.Action == tool.Use && y.Action == tool.Use, x.Action == tool.Fetch && y.Action == tool.Fetch:
		return false // sub-agents keep out of each other's way by themselves
	case x.Action == tool.Session && y.Action == tool.Session:
		return true
	case either(tool.Fetch):
		return either(tool.Run) || either(tool.External) || either(tool.Session) // which may start the server, or wait for it
	case x.Action == tool.Write && y.Action == tool.Write:
		return true // a write takes no time, and the user is asked about them in the model's order
	case onPath(x) && onPath(y):
		return paths.Within(x.Target, y.Target) || paths.Within(y.Target, x.Target)
	default:
		return true // nobody knows what a command touches
	}
}

// resolved gives the effects on the files that their paths lead to.
func resolved(effects []tool.Effect) []tool.Effect {
	effects = slices.Clone(effects)
	for i, e := range effects {
		if !onPath(e) {
			continue
		}
		if target, err := filepath.EvalSymlinks(e.Target); err == nil {
			effects[i].Target = target
		}
	}
	return effects
}
