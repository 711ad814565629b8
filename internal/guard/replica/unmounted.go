package replica

import (
	"cmp"
	"io/fs"
	"os"
	"strings"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// StandAlone makes the copy usable at its own path, where it cannot be mounted in the project's place.
// What is shared becomes a link. Installed packages may lead back to the project's own code, which
// commands must find in the copy instead: it gives the variables that they need for that.
func (r *Replica) StandAlone() (variables []string, err error) {
	var python []string
	for _, shared := range r.Shared {
		standIn := r.inCopy(shared)
		switch name := filepath.Base(shared); name {
		case ".git": // a pointer, by which git would work on the project itself
			err = cmp.Or(err, os.Remove(standIn))
		case "node_modules":
			err = cmp.Or(err, r.linkPackages(shared))
		default:
			err = cmp.Or(err, os.Remove(standIn), link(shared, standIn))
			python = append(python, r.editableInstalls(shared)...)
		}
	}
	if len(python) > 0 {
		python = append(python, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
		variables = append(variables, "PYTHONPATH="+strings.Join(python, string(filepath.ListSeparator)))
	}
	return variables, err
}

func (r *Replica) inCopy(path string) string { return r.Tree() + path[len(r.root):] }

func (r *Replica) isOwnCode(path string) bool {
	return paths.Within(path, r.root) && !paths.WithinAny(path, r.Shared)
}

// linkPackages links each package by itself, so that those of a workspace lead into the copy.
func (r *Replica) linkPackages(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch target := paths.Resolve(path); {
		case r.isOwnCode(target):
			err = cmp.Or(err, link(r.inCopy(target), r.inCopy(path)))
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"):
			err = cmp.Or(err, os.Mkdir(r.inCopy(path), 0o755), r.linkPackages(path))
		case paths.IsDir(target):
			err = cmp.Or(err, link(target, r.inCopy(path)))
		}
	}
	return err
}

// link falls back on a hard link, since few may make a symbolic link to a file on Windows.
func link(target, name string) error {
	if err := disk.Link(target, name); err == nil || paths.IsDir(target) {
		return err
	}
	return os.Link(target, name)
}

// editableInstalls gives the copy's folders for those of the project that a Python environment imports from.
func (r *Replica) editableInstalls(environment string) (folders []string) {
	var files []string
	for _, pattern := range [...]string{"lib/*/site-packages/*.pth", "Lib/site-packages/*.pth"} {
		found, _ := fs.Glob(os.DirFS(environment), pattern)
		files = append(files, found...)
	}
	for _, file := range files {
		text, _, _ := textfile.Read(filepath.Join(environment, file), 1<<20)
		for line := range strings.Lines(string(text)) {
			if folder := filepath.Clean(strings.TrimSpace(line)); r.isOwnCode(folder) {
				folders = append(folders, r.inCopy(folder))
			} else if strings.HasPrefix(line, "import __editable__") { // setuptools, for packages at the project's top
				folders = append(folders, r.Tree())
			}
		}
	}
	return folders
}
