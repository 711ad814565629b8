package confine

import (
	"maps"
	"slices"

	"lathe/internal/guard/sandbox"
	"lathe/internal/tool"
)

// atOwnPath turns a policy about a mounted copy into one about a copy at its own path.
// The project itself stays in view, for what is shared, with all that guards it, and cannot be written.
func atOwnPath(p sandbox.Policy, ws *tool.Workspace) sandbox.Policy {
	inCopy := func(paths []string) (moved []string) {
		for _, path := range paths {
			moved = append(moved, ws.Disk(path))
		}
		return moved
	}
	both := func(paths []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(paths, inCopy(paths)))))
	}
	p.Root, p.Copy, p.Shared, p.Repository = ws.Copy, "", nil, ws.Disk(p.Repository)
	p.Writable, p.Pinned, p.Scratch = inCopy(p.Writable), inCopy(p.Pinned), inCopy(p.Scratch)
	p.Visible, p.ReadOnly, p.Denied = both(p.Visible), both(p.ReadOnly), both(p.Denied)
	for path, content := range maps.Clone(p.Replaced) {
		p.Replaced[ws.Disk(path)] = content
	}
	return p
}
