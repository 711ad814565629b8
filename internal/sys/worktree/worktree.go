// Package worktree gives a new git worktree what git leaves out of it: installed dependencies and local files.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/sys/clone"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

const (
	// Include names the file of patterns for what must be copied whatever its size or kind.
	Include = ".worktreeinclude"
	// largestLocal bounds any other ignored file or folder that is copied.
	largestLocal = 10 << 20
)

// Furnish copies the ignored files of the work tree at from into the one at to. It leaves out build output,
// which may not match the commit, and gives what it left out for its size. Nothing is shared between the two.
func Furnish(ctx context.Context, from, to string) (tooLarge []string, err error) {
	ignored, err := list(ctx, from, "--exclude-standard")
	if err != nil {
		return nil, err
	}
	var included []string
	if paths.Exists(filepath.Join(from, Include)) {
		if included, err = list(ctx, from, "--exclude-from="+Include); err != nil {
			return nil, err
		}
	}
	var problems []error
	for _, name := range slices.Concat(included, ignored) {
		source := filepath.Join(from, name)
		target := filepath.Join(to, name)
		installed := paths.IsDir(source) && derived.Folder(source) == derived.Installed
		needed := installed || slices.Contains(included, name)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case paths.Exists(target), !needed && isBuilt(source):
		case !needed && exceeds(source, largestLocal):
			tooLarge = append(tooLarge, name)
		default:
			err := copyTree(source, target)
			if err == nil && installed {
				err = relocate(target, from, to)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return tooLarge, errors.Join(problems...)
}

// list gives the outermost matches. Git also names a folder that holds nothing but matches, which is not one itself.
func list(ctx context.Context, dir, patterns string) (names []string, err error) {
	out, err := git.Query(ctx, dir, nil, "ls-files", "-z", "--others", "--ignored", "--directory", patterns)
	all := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	for i, name := range all {
		opened := strings.HasSuffix(name, "/") && i+1 < len(all) && strings.HasPrefix(all[i+1], name)
		name = strings.TrimSuffix(name, "/")
		covered := len(names) > 0 && paths.Within(name, names[len(names)-1])
		if !covered && (!opened || derived.Folder(filepath.Join(dir, name)) != derived.None) {
			names = append(names, name)
		}
	}
	return names, err
}

// isBuilt is false of a Python package's own metadata, without which it does not count as installed.
func isBuilt(path string) bool {
	if paths.IsDir(path) {
		return derived.Folder(path) != derived.None && !strings.HasSuffix(path, ".egg-info")
	}
	return derived.FileByName(path) || derived.Program(path) && !strings.HasSuffix(path, ".so")
}

func exceeds(path string, limit int64) bool {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			limit -= info.Size()
		}
		if limit < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return limit < 0
}

// copyTree keeps every permission, which may be all that guards a file of secrets. It leaves out sockets and pipes.
func copyTree(source, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return copyEntry(path, target+path[len(source):], entry)
	})
}

func copyEntry(source, target string, entry fs.DirEntry) error {
	if link, err := os.Readlink(source); err == nil {
		return disk.Link(link, target)
	}
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(target, info.Mode().Perm()|0o700)
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := disk.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return clone.File(file, target, info.Mode().Perm())
}

// relocate has the installed packages in a copy name the new work tree.
// A Python environment would otherwise run the old one's programs, and test the old one's code.
func relocate(copied, from, to string) error {
	old := regexp.MustCompile(regexp.QuoteMeta(from) + `([/"'\s]|$)`)
	replacement := []byte(strings.ReplaceAll(to, "$", "$$") + "$1")
	return filepath.WalkDir(copied, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			if link, _ := os.Readlink(path); paths.Within(link, from) {
				return errors.Join(os.Remove(path), disk.Link(to+link[len(from):], path))
			}
		case entry.Type().IsRegular() && namesItsPlace(path):
			if data, _ := os.ReadFile(path); bytes.IndexByte(data, 0) < 0 && old.Match(data) {
				return textfile.Write(path, old.ReplaceAll(data, replacement), 0o644)
			}
		}
		return nil
	})
}

// namesItsPlace knows the files into which installers write absolute paths: launchers, and Python's editable installs.
func namesItsPlace(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	name := filepath.Base(path)
	return folder == "bin" || folder == ".bin" || strings.Contains(name, "editable") ||
		slices.Contains([]string{".pth", ".egg-link"}, filepath.Ext(name)) || name == "pyvenv.cfg" || name == "direct_url.json"
}
