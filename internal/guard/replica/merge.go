package replica

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"lathe/internal/sys/git"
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
}

// Outcome is what a merge did.
type Outcome struct {
	Changes   []Change
	Conflicts []Conflict
	// Refs were made in the project for commits and stashes that would have gone with the copy.
	Refs []string
}

// state is a path's content on one side. A link's data is its target.
type state struct {
	exists bool
	kind   walk.Kind
	mode   fs.FileMode
	data   []byte
}

func (s state) same(other state) bool {
	return s.exists == other.exists && s.kind == other.kind && s.mode&0o100 == other.mode&0o100 && bytes.Equal(s.data, other.data)
}

func (s state) isText() bool {
	return s.kind == walk.File && len(s.data) <= mostMergeable && !textfile.IsBinary(s.data)
}

// candidate is a path that may have changed in the copy.
type candidate struct {
	*record // nil for a new one
	ignored bool
}

// Merge brings the copy's changes into the project. Ignored files come too,
// unless they are binary or build output; those in written always do. The
// replica's side of each conflict is saved under keep. Merging again loses nothing.
func (r *Replica) Merge(ctx context.Context, written []string, keep string) (outcome Outcome, err error) {
	m, err := r.manifest()
	if err != nil {
		return outcome, err
	}
	base, err := os.Open(filepath.Join(r.dir, "base"))
	if err != nil {
		return outcome, err
	}
	defer func() { _ = base.Close() }()
	found, err := r.candidates(ctx, m, written)
	if err != nil {
		return outcome, err
	}
	outcome.Refs, err = r.keepCommits(ctx)
	// Deletions go first, since a folder may take a file's place, or a file a folder's.
	for _, deletions := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if e, bad := walk.Lstat(filepath.Join(r.Tree(), name)); (bad != nil || e.Kind == walk.Dir || !direct(r.Tree(), name)) == deletions {
				err = errors.Join(err, r.mergeFile(&outcome, name, found[name], deletions, base, keep))
			}
		}
	}
	return outcome, err
}

func (r *Replica) differs(m manifest) bool {
	found, err := r.candidates(context.Background(), m, nil)
	return err != nil || len(found) > 0 || len(r.moved()) > 0
}

func (r *Replica) candidates(ctx context.Context, m manifest, written []string) (map[string]candidate, error) {
	records := make(map[string]*record, len(m.Files))
	for i := range m.Files {
		records[string(m.Files[i].Path)] = &m.Files[i]
	}
	shared := func(name string) bool {
		return slices.ContainsFunc(m.Shared, func(dir string) bool { return tool.Within(r.root+"/"+name, dir) })
	}
	// Ignore rules from above the project do not reach the copy, so the project is asked too.
	entries, err := walk.List(ctx, r.Tree(), walk.Options{Stat: true, Ignored: true, Dirs: true, Skip: func(e walk.Entry) bool {
		return e.Kind == walk.Dir && derived(path.Base(e.Path)) && walk.IsIgnored(r.root, e.Path, true)
	}})
	found, seen := map[string]candidate{}, make(map[string]bool, len(entries))
	note := func(name string, e walk.Entry, ignored bool) {
		if was := records[name]; (e.Kind == walk.File || e.Kind == walk.Symlink) && (was == nil || was.Copy != e.Info) && !shared(name) {
			found[name] = candidate{was, ignored || walk.IsIgnored(r.root, name, false)}
		}
		seen[name] = e.Kind != walk.Dir
	}
	for _, e := range entries {
		if note(e.Path, e, e.Ignored); e.Ignored && e.Kind == walk.Dir && !derived(path.Base(e.Path)) {
			inside, bad := walk.List(ctx, filepath.Join(r.Tree(), e.Path), walk.Options{Stat: true, NoIgnore: true})
			for _, entry := range inside {
				note(e.Path+"/"+entry.Path, entry, true)
			}
			err = cmp.Or(err, bad)
		}
	}
	tracked := sync.OnceValue(func() []string {
		names, _ := git.Tracked(ctx, r.root) // with no repository, nothing is
		return names
	})
	for name, was := range records {
		if seen[name] {
			continue
		}
		if e, err := walk.Lstat(filepath.Join(r.Tree(), name)); err == nil && e.Info == was.Copy && direct(r.Tree(), name) {
			continue
		}
		if !was.Derived || slices.Contains(tracked(), name) {
			found[name] = candidate{record: was}
		}
	}
	for _, name := range written {
		if filepath.IsLocal(name) && !shared(name) && !tool.Within(name, ".git") && direct(r.Tree(), name) {
			found[name] = candidate{record: records[name]}
		}
	}
	return found, err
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

func (r *Replica) read(root, name string) (s state, info walk.Info, err error) {
	disk := filepath.Join(root, name)
	e, err := walk.Lstat(disk)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return s, info, nil
	}
	if s = (state{exists: true, kind: e.Kind, mode: e.Mode}); err == nil && e.Kind == walk.Symlink {
		var target string
		target, err = r.readLink(disk, filepath.Join(r.root, name))
		s.data = []byte(target)
	} else if err == nil && e.Kind == walk.File {
		s.data, _, err = textfile.Read(disk, mostBytes)
	}
	return s, e.Info, err
}

func (r *Replica) mergeFile(outcome *Outcome, name string, c candidate, deleted bool, base *os.File, keep string) (err error) {
	var was, theirs state
	if !deleted {
		if theirs, _, err = r.read(r.Tree(), name); err != nil {
			return err
		}
	}
	ours, info, err := r.read(r.root, name)
	if err != nil {
		return err
	}
	if deleted && (ours.kind == walk.Dir || !direct(r.root, name)) { // it is gone here too
		return nil
	}
	known := c.record == nil || c.Offset >= 0
	if c.record != nil {
		was = state{exists: true, kind: c.Kind, mode: c.Original.Mode, data: make([]byte, c.Length)}
		if _, err := base.ReadAt(was.data, max(c.Offset, 0)); err != nil {
			return err
		}
	}
	if theirs.same(ours) || known && theirs.same(was) || c.ignored && !theirs.isText() {
		return nil
	}
	merged, fits := theirs, known && ours.same(was) || !known && info == c.Original
	if !fits && known && was.exists && ours.exists && theirs.exists && was.isText() && ours.isText() && theirs.isText() {
		var text string
		text, fits = Lines(string(was.data), string(ours.data), string(theirs.data))
		merged.data = []byte(text)
	}
	if !fits || !direct(r.root, name) {
		conflict := Conflict{Change: change(name, was, theirs)}
		if conflict.Text = conflict.Text && known; theirs.exists {
			conflict.Kept = filepath.Join(keep, name)
			err = write(conflict.Kept, state{}, theirs)
		}
		outcome.Conflicts = append(outcome.Conflicts, conflict)
		return err
	}
	if ours.kind == merged.kind && ours.exists && theirs.mode&0o100 == was.mode&0o100 {
		merged.mode = ours.mode
	}
	if merged.same(ours) {
		return nil
	}
	if err := write(filepath.Join(r.root, name), ours, merged); err != nil {
		return err
	}
	if deleted {
		r.prune(path.Dir(name))
	}
	outcome.Changes = append(outcome.Changes, change(name, ours, merged))
	return nil
}

// prune removes a folder and its parents, as far as they are empty and the copy no longer has them.
func (r *Replica) prune(dir string) {
	if e, err := walk.Lstat(filepath.Join(r.Tree(), dir)); (err != nil || e.Kind != walk.Dir) && dir != "." && os.Remove(filepath.Join(r.root, dir)) == nil {
		r.prune(path.Dir(dir))
	}
}

func change(name string, from, to state) Change {
	c := Change{Change: tool.Change{Path: name, Created: !from.exists}, Text: from.isText() && to.isText(), Deleted: !to.exists}
	if c.Text {
		c.Old, c.New = textfile.Printable(string(from.data)), textfile.Printable(string(to.data))
	}
	return c
}

func write(disk string, from, to state) error {
	if from.exists && (!to.exists || from.kind != walk.File || to.kind != walk.File) {
		if err := os.Remove(disk); err != nil || !to.exists {
			return err
		}
	}
	if to.kind == walk.Symlink {
		return cmp.Or(os.MkdirAll(filepath.Dir(disk), 0o755), os.Symlink(string(to.data), disk))
	}
	if err := textfile.Write(disk, to.data, to.mode); err != nil || !from.exists || from.mode == to.mode {
		return err
	}
	return os.Chmod(disk, to.mode)
}
