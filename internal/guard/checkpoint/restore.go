package checkpoint

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// restoration is the work of a plan in one area. It goes on past a failure.
type restoration struct {
	*area
	dir     *os.Root
	outcome *Outcome
	failure error
	failed  map[string]bool
	// modes are those that folders get last. They are writable while the work goes on.
	modes map[string]fs.FileMode
}

// restore removes from the leaves up, then creates from the root down.
func (a *area) restore(files []File, o *Outcome) error {
	_ = os.MkdirAll(a.root, 0o755)
	dir, err := os.OpenRoot(a.root)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	r := restoration{area: a, dir: dir, outcome: o, failed: map[string]bool{}, modes: map[string]fs.FileMode{}}
	for _, f := range files {
		r.prepare(f, files)
	}
	for _, f := range slices.Backward(files) {
		r.remove(f)
	}
	for _, f := range files {
		r.create(f)
	}
	for _, f := range files {
		r.storeAside(f)
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		r.try(path, dir.Chmod(path, r.modes[path]))
	}
	return r.failure
}

func (r *restoration) try(path string, err error) {
	if err != nil {
		r.failed[path] = true
		r.failure = errors.Join(r.failure, fmt.Errorf("restore %s: %w", r.show(path), err))
	}
}

func (r *restoration) leave(path, why string) {
	r.failed[path] = true
	r.outcome.Left = append(r.outcome.Left, r.show(path)+": "+why)
}

// prepare sees to it that nothing is removed unless what replaces it is at hand.
func (r *restoration) prepare(f File, all []File) {
	if e, err := r.lstat(filepath.Dir(f.rel)); err == nil && e.Mode&0o700 != 0o700 && r.dir.Chmod(e.Path, e.Mode|0o700) == nil {
		r.modes[e.Path] = e.Mode
	}
	switch f.target.Kind {
	case file, link:
		_, err := r.store.load(f.target.Hash)
		r.try(f.rel, err)
	case opaque:
		moved := slices.ContainsFunc(all, func(other File) bool { return other.now.Kind == opaque && other.now.Inode == f.target.Inode })
		if _, err := os.Lstat(r.store.aside(f.target)); err != nil && !moved {
			r.leave(f.rel, "what it held was too large to keep a copy of, or unreadable")
		}
	}
}

func (r *restoration) remove(f File) {
	switch {
	case r.failed[f.rel] || f.now.Kind == absent:
	case f.now.Kind == opaque:
		r.try(f.rel, r.dir.Rename(f.rel, inTransit(f.now)))
	case f.now.Kind != f.target.Kind:
		err := r.dir.Remove(f.rel)
		if disk.IsNotEmpty(err) {
			err = r.removeWithBuildOutput(f)
		}
		r.try(f.rel, err)
		if !r.failed[f.rel] {
			delete(r.modes, f.rel)
		}
	}
}

// removeWithBuildOutput removes a folder that holds nothing else, and leaves any other.
func (r *restoration) removeWithBuildOutput(f File) error {
	entries, err := os.ReadDir(r.absolute(f.rel))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if derived.ByName(e.Name()) != derived.Cache && !derived.FileByName(e.Name()) {
			r.leave(f.rel, "it holds files that are not the agent's, or that a build made")
			return nil
		}
	}
	return r.dir.RemoveAll(f.rel)
}

func (r *restoration) create(f File) {
	if r.failed[f.rel] || f.target.Kind == absent {
		return
	}
	if blocker := r.blocker(f.rel); blocker != "" {
		r.leave(f.rel, r.show(blocker)+" is no longer a folder")
		return
	}
	r.try(f.rel, r.dir.MkdirAll(filepath.Dir(f.rel), 0o755))
	switch f.target.Kind {
	case folder:
		r.try(f.rel, r.dir.MkdirAll(f.rel, 0o755))
		r.modes[f.rel] = f.target.Mode
	case opaque:
		if r.dir.Rename(inTransit(f.target), f.rel) != nil {
			r.try(f.rel, os.Rename(r.store.aside(f.target), r.absolute(f.rel)))
		}
	default:
		r.try(f.rel, r.put(f))
	}
}

// What is opaque is never deleted. It waits at the top of the area for its new
// place, and if it has none it is kept aside for a month, for a redo.

func inTransit(st state) string { return fmt.Sprint(".lathe-moving-", st.Inode) }

func (s *Store) aside(st state) string {
	return filepath.Join(s.history, "aside", fmt.Sprint(st.Inode))
}

func (r *restoration) storeAside(f File) {
	waiting := r.absolute(inTransit(f.now))
	if _, err := os.Lstat(waiting); f.now.Kind != opaque || err != nil {
		return
	}
	place := r.store.aside(f.now)
	removeUnused(filepath.Dir(place))
	if cmp.Or(os.MkdirAll(filepath.Dir(place), 0o700), os.Rename(waiting, place)) == nil {
		return
	}
	name := f.rel // the history is on another disk
	if f.target.Kind != absent {
		name += ".undone"
	}
	r.try(name, cmp.Or(r.dir.MkdirAll(filepath.Dir(name), 0o755), os.Rename(waiting, r.absolute(name))))
	r.leave(name, "it is too large to keep a copy of")
}

// blocker finds a file or link where one of path's folders should be.
func (a *area) blocker(path string) string {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(a.absolute(dir)); err == nil && !info.IsDir() {
			return dir
		}
	}
	return ""
}

func (r *restoration) put(f File) error {
	content, err := r.store.load(f.target.Hash)
	if err != nil {
		return err
	}
	// A file that was written in place is restored so too, which keeps its hard links and owner.
	if f.now.Kind == file && f.target.Kind == file && f.now.Inode == f.target.Inode && f.now.Mode&0o200 != 0 {
		return r.rewrite(f, content)
	}
	temp := filepath.Join(filepath.Dir(f.rel), ".lathe-"+rand.Text())
	defer func() { _ = r.dir.Remove(temp) }()
	if f.target.Kind == link {
		err = disk.Link(string(content), r.absolute(temp))
	} else if err = r.dir.WriteFile(temp, content, 0o600); err == nil {
		err = r.dir.Chmod(temp, f.target.Mode)
	}
	if err != nil {
		return err
	}
	err = r.dir.Rename(temp, f.rel)
	if disk.IsInUse(err) && f.now.Kind == file && f.target.Kind == file {
		return cmp.Or(r.dir.Chmod(f.rel, 0o600), r.rewrite(f, content))
	}
	return err
}

func (r *restoration) rewrite(f File, content []byte) error {
	return errors.Join(textfile.Write(r.absolute(f.rel), content, f.target.Mode), r.dir.Chmod(f.rel, f.target.Mode))
}
