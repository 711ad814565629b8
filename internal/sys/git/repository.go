package git

import (
	"context"
	"os"
	"strings"

	"lathe/internal/sys/filepath"
)

// Repository is where a work tree's git data lives. It is found by reading two
// files, since every start and every checkpoint needs it and starting git takes
// a hundred times as long. Settings have no such simple form, so git is asked for those.
type Repository struct {
	// Top is the top of the work tree.
	Top string
	// Dir holds HEAD and the index, and Common the objects, refs, hooks and
	// config. They differ only in a linked work tree.
	Dir, Common string
}

// Find locates the repository that holds dir.
func Find(dir string) (Repository, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			r := At(dir)
			return r, readLine(filepath.Join(r.Dir, "HEAD")) != ""
		}
		if dir == filepath.Dir(dir) {
			return Repository{}, false
		}
	}
}

// At gives the repository of a folder that has a ".git". In a linked work tree
// or a submodule, that is a file which points to the real one.
func At(top string) Repository {
	r := Repository{Top: filepath.Clean(top), Dir: filepath.Join(top, ".git")}
	if target, linked := strings.CutPrefix(readLine(r.Dir), "gitdir:"); linked {
		r.Dir = follow(top, strings.TrimSpace(target))
	}
	r.Common = follow(r.Dir, readLine(filepath.Join(r.Dir, "commondir")))
	return r
}

// Branch names the branch that is checked out, or gives "".
func (r Repository) Branch() string {
	branch, onBranch := strings.CutPrefix(readLine(filepath.Join(r.Dir, "HEAD")), "ref: refs/heads/")
	if branch == ".invalid" { // the refs are in a reftable, which only git reads
		out, _ := Query(context.Background(), r.Top, configEnviron(), "branch", "--show-current")
		return strings.TrimSpace(out)
	}
	if !onBranch {
		return ""
	}
	return branch
}

// Head identifies the commit that is checked out. It is empty before the first commit.
func (r Repository) Head() string {
	head := readLine(filepath.Join(r.Dir, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	if commit := readLine(filepath.Join(r.Common, ref)); commit != "" {
		return commit
	}
	packed, _ := os.ReadFile(filepath.Join(r.Common, "packed-refs"))
	for line := range strings.Lines(string(packed)) {
		if commit, ok := strings.CutSuffix(strings.TrimSpace(line), " "+ref); ok {
			return commit
		}
	}
	// A reftable is not read here. Its list of tables changes whenever a ref does.
	return readLine(filepath.Join(r.Common, "reftable", "tables.list"))
}

// Genuine reports whether git itself made the link from Top to Dir, and not
// someone who wrote a ".git" file that points at another project.
func (r Repository) Genuine() bool {
	own := filepath.Join(r.Top, ".git")
	super, _, submodule := strings.Cut(r.Dir, "/.git/modules/")
	if r.Dir == r.Common {
		return r.Dir == own || submodule && strings.HasPrefix(r.Top, super+"/")
	}
	return filepath.Dir(r.Dir) == filepath.Join(r.Common, "worktrees") && follow(r.Dir, readLine(filepath.Join(r.Dir, "gitdir"))) == own
}

func follow(from, to string) string {
	if filepath.IsAbs(to) {
		return filepath.Clean(to)
	}
	return filepath.Join(from, to)
}

func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// Submodules gives those whose data the repository holds, at any depth. Their Top is not known.
func (r Repository) Submodules() (found []Repository) {
	var search func(dir string)
	search = func(dir string) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			inner := filepath.Join(dir, entry.Name())
			if readLine(filepath.Join(inner, "HEAD")) != "" {
				found = append(found, Repository{Dir: inner, Common: inner})
				inner = filepath.Join(inner, "modules")
			}
			if entry.IsDir() {
				search(inner)
			}
		}
	}
	search(filepath.Join(r.Common, "modules"))
	return found
}
