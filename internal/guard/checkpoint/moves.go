package checkpoint

import (
	"os"
	"slices"

	"lathe/internal/guard/survey"
	"lathe/internal/sys/walk"
)

// What has no copy can still be followed when it is moved, by its inode.

// origin gives the entry without a copy that now is a new name for, or nil.
func (c *comparison) origin(now walk.Entry) *entry {
	if c.vanished == nil {
		c.vanished = map[uint64]*entry{}
		for i := range c.before.entries {
			e := &c.before.entries[i]
			if e.gap == covered {
				continue
			}
			if there, err := c.lstat(e.Path); err != nil || there.Inode != e.Inode {
				c.vanished[e.Inode] = e
			}
		}
	}
	// An inode is soon used again, so it must also have kept its time, or hold something from before the step.
	was := c.vanished[now.Inode]
	if was != nil && was.Kind == now.Kind && (was.Mtime == now.Mtime || c.holdsSomethingOld(now.Path)) {
		return was
	}
	return nil
}

func (c *comparison) holdsSomethingOld(dir string) bool {
	names, _ := os.ReadDir(c.area.absolute(dir))
	return slices.ContainsFunc(names, func(name os.DirEntry) bool {
		e, err := c.lstat(dir + "/" + name.Name())
		return err == nil && survey.Settled(e.Info, c.header.Began)
	})
}

// findMoves adds, for each huge file or repository that was moved, the change of the place that it left.
func (c *comparison) findMoves() {
	for _, arrived := range c.changes {
		if arrived.After.Kind != opaque {
			continue
		}
		now, _ := c.lstat(string(arrived.Path))
		if was := c.origin(now); was != nil {
			left := c.observe(was.Path)
			c.changes = append(c.changes, change{Root: arrived.Root, Path: name(was.Path), Before: arrived.After, After: left})
			delete(c.uncovered, was.Path)
		}
	}
}
