// Package replica gives an agent a private copy of the project, and merges its
// changes back three-way. A replica is whole on disk, so it outlives a crash.
package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// Replica is a copy of a project, held by this process alone.
//
// Its folder has "tree", the copy; "base", the small files' bytes as they were
// copied, end to end; and "manifest", which is written last.
type Replica struct {
	// Label says what it was made for.
	Label string
	// Shared are the absolute paths in the project that were too large to copy.
	// The copy has an empty stand-in for each, to mount the original on.
	Shared []string
	// Unbuilt are the folders of build output that were too large to copy, and are absent.
	Unbuilt []string

	// Project is the real project, which holds the commits. It differs from root in a copy of a copy.
	Project string

	root, dir string
	lock      *disk.Lock
}

// manifest is kept on disk between the copy and the merge.
type manifest struct {
	Version int
	Label   string
	Shared  []string
	Files   []record
	Folders [][]byte
	// Stamps tell whether what is shared has changed.
	Stamps map[string]string
}

const version = 1

// record is one file or link as it was copied.
type record struct {
	Path []byte // a name need not be UTF-8
	Kind walk.Kind
	// Original is its state in the project, and Copy in the tree.
	Original, Copy walk.Info
	// Its bytes, or a link's target, are at Offset in the base. That is -1 for a large file.
	Offset, Length int64
	// Derived marks a file in an ignored folder of build output.
	Derived bool
}

// Tree is the folder that holds the copy.
func (r *Replica) Tree() string { return filepath.Join(r.dir, "tree") }

// Name tells it from the project's other replicas.
func (r *Replica) Name() string { return filepath.Base(r.dir) }

// Release leaves the replica on disk, for Abandoned to find.
func (r *Replica) Release() { _ = r.lock.Unlock() }

// Remove deletes the replica. Once it has begun, what is left is never taken for work.
func (r *Replica) Remove() {
	defer r.Release()
	_ = os.Remove(filepath.Join(r.dir, "manifest"))
	textfile.RemoveAll(r.dir)
}

func hold(root, dir string) (*Replica, error) {
	r := &Replica{Project: root, root: root, dir: dir, lock: disk.NewLock(filepath.Join(dir, "lock"))}
	if held, err := r.lock.TryLock(); err != nil || !held {
		return nil, errors.Join(err, errors.New(dir+" is in use"))
	}
	return r, nil
}

// Abandoned takes hold of the replicas under parent that no process holds and that have changes.
// It deletes those that have none. The caller releases or removes each.
func Abandoned(root, parent string) (left []*Replica) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if _, err := os.Stat(filepath.Join(dir, "lock")); err != nil { // it is only just being made
			continue
		}
		r, err := hold(root, dir)
		if err != nil {
			continue
		}
		m, err := r.manifest()
		if errors.Is(err, fs.ErrNotExist) || err == nil && !r.differs(m) {
			r.Remove()
			continue
		}
		r.Label, left = m.Label, append(left, r)
	}
	// A copy of a copy builds on its parent's work, so the older is merged first.
	slices.SortFunc(left, func(a, b *Replica) int { return a.made().Compare(b.made()) })
	return left
}

func (r *Replica) made() time.Time {
	info, err := os.Stat(filepath.Join(r.dir, "manifest"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (r *Replica) save(m manifest) error {
	path := filepath.Join(r.dir, "manifest")
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(m), file.Close()); err != nil {
		return err
	}
	return disk.Rename(file.Name(), path)
}

func (r *Replica) manifest() (m manifest, err error) {
	file, err := os.Open(filepath.Join(r.dir, "manifest"))
	if err != nil {
		return m, err
	}
	defer func() { _ = file.Close() }()
	if err = json.NewDecoder(file).Decode(&m); err == nil && m.Version > version {
		err = fmt.Errorf("%s was made by a newer lathe", r.dir)
	}
	return m, err
}
