package replica

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// Change is what a merge did to one file. Its Path is relative to the project, and Old and New are empty unless it is Text.
type Change struct {
	tool.Change
	Text, Deleted bool
}

// Conflict is a file that both sides changed in ways that do not fit together. The project's is left as it was.
type Conflict struct {
	// Change goes from the file as it was copied to the replica's.
	Change
	// Kept holds the replica's version, unless it deleted the file.
	Kept string
	// Why completes the file's name to a sentence.
	Why string
}

// Outcome is what a merge did.
type Outcome struct {
	Changes   []Change
	Conflicts []Conflict
	// Refs were made in the project for commits and stashes that would have gone with the copy.
	Refs []string
	// Built are the folders of build output that the agent wrote to, which are not merged.
	// Direct are the shared paths that changed meanwhile, in the project itself.
	Built, Direct []string
}

// merger is one merge.
type merger struct {
	*Replica
	Outcome
	base *os.File
	// keep is the folder for the replica's side of each conflict.
	keep       string
	restorable func(path string) bool
}

// Merge brings the copy's changes into the project: all but build output, and of that the files in
// written. What cannot be merged, or would replace something that is not restorable, is saved
// under keep. Merging again loses nothing.
func (r *Replica) Merge(ctx context.Context, written []string, keep string, restorable func(path string) bool) (Outcome, error) {
	made, err := r.manifest()
	if err != nil {
		return Outcome{}, err
	}
	m := merger{Replica: r, keep: keep, restorable: restorable}
	if m.base, err = os.Open(filepath.Join(r.dir, "base")); err != nil {
		return Outcome{}, err
	}
	defer func() { _ = m.base.Close() }()
	found, err := r.compare(ctx, made, written)
	if err != nil {
		return Outcome{}, err
	}
	m.Built = found.built
	m.Direct = changedSince(made.Stamps, r.root)
	m.Refs, err = r.keepCommits(ctx)
	// Deletions go first, since a folder may take a file's place, or a file a folder's.
	for _, deletions := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(found.files)) {
			if e, bad := walk.Lstat(filepath.Join(r.Tree(), name)); (bad != nil || e.Kind == walk.Dir || !direct(r.Tree(), name)) == deletions {
				err = errors.Join(err, m.mergeFile(name, found.files[name], deletions))
			}
		}
	}
	err = errors.Join(err, m.mergeFolders(found))
	return m.Outcome, err
}

// direct reports whether no link lies between root and the name below it.
func direct(root, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if e, err := walk.Lstat(filepath.Join(root, dir)); err == nil && e.Kind != walk.Dir {
			return false
		}
	}
	return true
}

// sides are a path as it was copied, in the project and in the copy.
type sides struct {
	was, ours, theirs state
	// known says that was has its data, and untouched that ours is still that.
	known, untouched bool
}

func (m *merger) sidesOf(name string, copied *record, deleted bool) (s sides, err error) {
	if !deleted {
		if s.theirs, _, err = m.read(m.Tree(), name); err != nil {
			return s, err
		}
	}
	var info walk.Info
	if s.ours, info, err = m.read(m.root, name); err != nil {
		return s, err
	}
	s.known = copied == nil || copied.Offset >= 0
	if copied != nil {
		s.was = state{exists: true, kind: copied.Kind, mode: copied.Original.Mode}
		s.was.data = make([]byte, copied.Length)
		_, err = m.base.ReadAt(s.was.data, max(copied.Offset, 0))
	}
	s.untouched = s.known && s.ours.same(s.was) || !s.known && info == copied.Original
	return s, err
}

// merged gives what the path should hold, if the two sides fit together.
func (s sides) merged() (result state, fits bool) {
	result, fits = s.theirs, s.untouched
	if !fits && s.known && s.was.exists && s.ours.exists && s.theirs.exists {
		switch {
		case s.was.kind != s.ours.kind || s.was.kind != s.theirs.kind:
		case s.theirs.equal(s.was.content):
			result.content, fits = s.ours.content, true
		case s.ours.equal(s.was.content):
			fits = true
		case s.was.isText() && s.ours.isText() && s.theirs.isText():
			text, clean := Lines(string(s.was.data), string(s.ours.data), string(s.theirs.data))
			result.data, fits = []byte(text), clean
		}
	}
	if s.ours.exists && s.ours.kind == result.kind && s.theirs.mode == s.was.mode {
		result.mode = s.ours.mode
	}
	return result, fits
}

func (m *merger) mergeFile(name string, copied *record, deleted bool) error {
	s, err := m.sidesOf(name, copied, deleted)
	goneHereToo := deleted && (s.ours.kind == walk.Dir || !direct(m.root, name))
	if err != nil || goneHereToo || s.theirs.same(s.ours) || s.known && s.theirs.same(s.was) {
		return err
	}
	merged, fits := s.merged()
	switch {
	case !fits || !direct(m.root, name):
		return m.conflict(name, s, "was changed on both sides")
	case merged.same(s.ours):
		return nil
	case !m.restorable(filepath.Join(m.root, name)):
		return m.conflict(name, s, "is more than undo could restore")
	}
	if err := write(filepath.Join(m.root, name), s.ours, merged); err != nil {
		return err
	}
	if deleted {
		m.prune(path.Dir(name))
	}
	m.Changes = append(m.Changes, change(name, s.ours, merged))
	return nil
}

func (m *merger) conflict(name string, s sides, why string) (err error) {
	conflict := Conflict{Change: change(name, s.was, s.theirs), Why: why}
	conflict.Text = conflict.Text && s.known
	if s.theirs.exists {
		conflict.Kept = filepath.Join(m.keep, name)
		err = write(conflict.Kept, state{}, s.theirs)
	}
	m.Conflicts = append(m.Conflicts, conflict)
	return err
}

// mergeFolders brings over what merging files does not: empty folders, and repositories that the agent made.
func (m *merger) mergeFolders(found differences) (err error) {
	for _, name := range slices.Backward(found.removedFolders) {
		if e, bad := walk.Lstat(filepath.Join(m.root, name)); bad == nil && e.Kind == walk.Dir && direct(m.root, name) && os.Remove(filepath.Join(m.root, name)) == nil {
			m.Changes = append(m.Changes, Change{Change: tool.Change{Path: name + "/"}, Deleted: true})
		}
	}
	for _, name := range found.newFolders {
		if direct(m.root, name) && m.restorable(filepath.Join(m.root, name)) && os.Mkdir(filepath.Join(m.root, name), 0o755) == nil {
			m.Changes = append(m.Changes, Change{Change: tool.Change{Path: name + "/", Created: true}})
		}
	}
	for _, name := range found.repositories {
		// Its hooks and settings are the agent's, so it does not enter the project unseen.
		kept := filepath.Join(m.keep, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(kept), 0o700), os.Rename(filepath.Join(m.Tree(), name), kept))
		m.Conflicts = append(m.Conflicts, Conflict{Change: Change{Change: tool.Change{Path: name, Created: true}}, Kept: kept, Why: "is the data of a new repository"})
	}
	return err
}

// prune removes a folder and its parents, as far as they are empty and the copy no longer has them.
func (r *Replica) prune(dir string) {
	e, err := walk.Lstat(filepath.Join(r.Tree(), dir))
	stillInCopy := err == nil && e.Kind == walk.Dir
	if stillInCopy || dir == "." {
		return
	}
	if os.Remove(filepath.Join(r.root, dir)) == nil {
		r.prune(path.Dir(dir))
	}
}

func change(name string, from, to state) Change {
	c := Change{Change: tool.Change{Path: name, Created: !from.exists}, Text: from.isText() && to.isText(), Deleted: !to.exists}
	if c.Text {
		c.Old = textfile.Printable(string(from.data))
		c.New = textfile.Printable(string(to.data))
	}
	return c
}
