package replica

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// differences are what may have changed in the copy, by name.
type differences struct {
	// files holds each as it was copied, or nil for a new one.
	files                      map[string]*record
	newFolders, removedFolders []string
	repositories, built        []string
}

func (r *Replica) differs(m manifest) bool {
	found, err := r.compare(context.Background(), m, nil)
	return err != nil || len(found.files)+len(found.repositories) > 0 || len(r.moved()) > 0
}

func (r *Replica) compare(ctx context.Context, m manifest, written []string) (differences, error) {
	found := differences{files: map[string]*record{}}
	records := make(map[string]*record, len(m.Files))
	for i := range m.Files {
		records[string(m.Files[i].Path)] = &m.Files[i]
	}
	folders := map[string]bool{}
	for _, name := range m.Folders {
		folders[string(name)] = true
	}
	entries, built, err := r.list(ctx, m)
	found.built = built
	seen := make(map[string]bool, len(entries))
	for _, e := range entries {
		was := records[e.Path]
		seen[e.Path] = e.Kind != walk.Dir
		switch {
		case path.Base(e.Path) == ".git":
			found.repositories = append(found.repositories, e.Path)
		case e.Kind == walk.Dir && !folders[e.Path]:
			found.newFolders = append(found.newFolders, e.Path)
		case e.Kind == walk.Dir:
			delete(folders, e.Path)
		case e.Kind != walk.Special && (was == nil || was.Copy != e.Info):
			found.files[e.Path] = was
		}
	}
	found.removedFolders = slices.DeleteFunc(slices.Sorted(maps.Keys(folders)), func(name string) bool { return paths.Exists(filepath.Join(r.Tree(), name)) })

	tracked := sync.OnceValue(func() []string {
		names, _ := git.Tracked(ctx, r.root) // with no repository, nothing is
		return names
	})
	for name, was := range records {
		if !seen[name] && !r.stillHas(name, was) && (!was.Derived || slices.Contains(tracked(), name)) {
			found.files[name] = was
		}
	}
	for _, name := range written {
		if filepath.IsLocal(name) && !r.shares(m, name) && !paths.Within(name, ".git") && direct(r.Tree(), name) {
			found.files[name] = records[name]
		}
	}
	return found, err
}

func (r *Replica) shares(m manifest, name string) bool {
	return paths.WithinAny(r.root+"/"+name, m.Shared)
}

func (r *Replica) stillHas(name string, was *record) bool {
	e, err := walk.Lstat(filepath.Join(r.Tree(), name))
	return err == nil && e.Info == was.Copy && direct(r.Tree(), name)
}

// list gives all that is in the copy, less what is shared or built. It names the output that was built in it.
func (r *Replica) list(ctx context.Context, m manifest) (entries []walk.Entry, built []string, err error) {
	var mu sync.Mutex
	hadRepository := paths.Exists(filepath.Join(r.root, ".git"))
	entries, err = walk.List(ctx, r.Tree(), walk.Options{Stat: true, Dirs: true, NoIgnore: true, Git: true, Ignored: true, Skip: func(e walk.Entry) bool {
		if r.shares(m, e.Path) || e.Path == ".git" && hadRepository {
			return true
		}
		disk := filepath.Join(r.Tree(), e.Path)
		isDir := e.Kind == walk.Dir
		kind := derived.None
		if isDir {
			kind = derived.Folder(disk)
		}
		// Ignore rules from above the project do not reach the copy, so the project is asked too.
		ignored := func() bool { return walk.IsIgnored(r.Tree(), e.Path, isDir) || walk.IsIgnored(r.root, e.Path, isDir) }
		if kind == derived.None && (isDir || !derived.FileByName(e.Path)) || !ignored() {
			return false
		}
		if info, err := os.Lstat(disk); err == nil && kind > derived.Cache && info.ModTime().After(r.made()) {
			mu.Lock()
			defer mu.Unlock()
			built = append(built, e.Path)
		}
		return true
	}})
	slices.Sort(built)
	return entries, built, err
}

// stamps describes each shared path and what lies directly in it. A deeper change does not show.
func stamps(shared []string) map[string]string {
	all := map[string]string{}
	for _, dir := range shared {
		if strings.Contains(dir+"/", "/.git/") {
			continue
		}
		sum := sha256.New()
		entries, _ := os.ReadDir(dir)
		e, _ := walk.Lstat(dir)
		_, _ = fmt.Fprintln(sum, e.Size, e.Mtime)
		for _, entry := range entries {
			e, _ := walk.Lstat(filepath.Join(dir, entry.Name()))
			_, _ = fmt.Fprintln(sum, entry.Name(), e.Size, e.Mtime)
		}
		all[dir] = fmt.Sprintf("%.12x", sum.Sum(nil))
	}
	return all
}

func changedSince(before map[string]string, root string) (names []string) {
	shared := slices.Sorted(maps.Keys(before))
	now := stamps(shared)
	for _, dir := range shared {
		if now[dir] != before[dir] {
			names = append(names, strings.TrimPrefix(dir, root+"/"))
		}
	}
	return names
}
