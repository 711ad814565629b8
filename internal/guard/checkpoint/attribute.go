package checkpoint

import (
	"hash/crc32"
	"slices"
	"time"

	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// attribute drops the changes that are known to be someone else's, and marks those that may be.
func (c *comparison) attribute(circumstances circumstances) {
	theirs := c.othersChanges(circumstances.lingers)
	var own []change
	for _, found := range c.changes {
		path := string(found.Path)
		if after, known := theirs[found.Path]; known && after.same(found.After) {
			continue
		}
		if c.mayHaveBeenMovedIn(found) {
			if c.tookFromOutside() && found.Before.Kind == absent {
				c.uncover(path, "moved in from outside", "it is left there")
				continue
			}
			found.Doubt = "it is older than the command that brought it, so this may be its only copy"
		}
		if circumstances.doubt != "" && !c.names(path) && !c.area.isGit {
			if found.Before.Kind == absent && walk.IsIgnored(c.area.root, path, found.After.Kind == folder) {
				continue // a log or a report, which is not worth a question
			}
			found.Doubt = circumstances.doubt
		}
		own = append(own, found)
	}
	c.changes = own
}

func (c *comparison) names(path string) bool {
	return slices.ContainsFunc(c.header.Named, func(named name) bool { return paths.Within(path, string(named)) || paths.Within(string(named), path) })
}

// mayHaveBeenMovedIn reports whether a file was last written before the command that put it there.
func (c *comparison) mayHaveBeenMovedIn(found change) bool {
	if c.header.Sealed || !c.whole || found.After.Kind != file && found.After.Kind != opaque {
		return false
	}
	now, err := c.area.lstat(string(found.Path))
	const clockTick = 20 * time.Millisecond
	old := err == nil && now.Mtime < c.header.Began.Add(-clockTick).UnixNano()
	was := c.before.find(string(found.Path))
	return (old || c.tookFromOutside()) && (was == nil || was.Inode != now.Inode) && !c.cameFromHere(now)
}

// cameFromHere reports whether the area held the same before the step, under any name.
func (c *comparison) cameFromHere(now walk.Entry) bool {
	if c.bySize == nil {
		c.bySize = map[int64][]*entry{}
		for i := range c.before.entries {
			if e := &c.before.entries[i]; e.gap == covered && e.Kind == walk.File {
				c.bySize[e.Size] = append(c.bySize[e.Size], e)
			}
		}
	}
	content, _ := c.area.content(now)
	sum := crc32.ChecksumIEEE(content)
	return c.origin(now) != nil || slices.ContainsFunc(c.bySize[now.Size], func(e *entry) bool { return e.sum == sum && c.before.holds(e, content) })
}

// tookFromOutside reports whether the call removed a path that it named outside the working folders.
func (c *comparison) tookFromOutside() bool {
	for path, was := range c.header.Watched {
		if was != (walk.Info{}) && stamp(string(path)) == (walk.Info{}) && !paths.Within(string(path), c.area.root) {
			return true
		}
	}
	return false
}

// othersChanges gives what other steps have recorded meanwhile and have the better claim to.
// A background command yields to every call; a call yields to an undo, and to another conversation's call that is sure.
func (c *comparison) othersChanges(lingers bool) map[name]state {
	changes := map[name]state{}
	if c.area.store.journalSize() == c.journalled {
		return changes
	}
	records, _, _ := c.area.store.records()
	for _, r := range records {
		foreign := r.Conversation != c.header.Conversation && r.Began.After(c.header.Began)
		yields := (lingers || r.Kind != stepRecord) && r.Time.After(c.header.Began)
		for _, other := range r.Changes {
			if other.Root == c.area.name() && (foreign && other.Doubt == "" || yields) {
				changes[other.Path] = other.After
			}
		}
	}
	return changes
}
