// Package filepath stands in for path/filepath, and gives every path one spelling. The separator is
// a forward slash on every system, so a path on Windows is C:/Users/me/project. Windows, git, Git Bash
// and PowerShell all take that, and rules, globs and prefixes then need no code of their own there.
//
// A path that comes from outside, such as from the environment or a model, must pass through Clean or Join.
package filepath

import (
	"io/fs"
	"path/filepath"
)

// ListSeparator stands between the folders of a list such as PATH.
const ListSeparator = filepath.ListSeparator

// Clean gives the shortest spelling of a path, without looking at the disk.
func Clean(path string) string { return respell(filepath.Clean(plain(path))) }

// Join joins names into a clean path.
func Join(names ...string) string { return respell(filepath.Join(names...)) }

// Dir gives all but the last name of a path.
func Dir(path string) string { return filepath.ToSlash(filepath.Dir(path)) }

// Base gives the last name of a path.
func Base(path string) string { return filepath.ToSlash(filepath.Base(path)) }

// Ext gives the extension of a path's last name, with its dot.
func Ext(path string) string { return filepath.Ext(path) }

// Split cuts a path after its last separator.
func Split(path string) (dir, name string) { return filepath.Split(filepath.ToSlash(path)) }

// SplitList splits a list such as PATH.
func SplitList(list string) []string { return filepath.SplitList(list) }

// Volume gives the drive or the share that a path starts with, if any.
func Volume(path string) string { return filepath.ToSlash(filepath.VolumeName(path)) }

// IsAbs reports whether a path is not to be joined to a folder: it starts at a root, or names a drive.
func IsAbs(path string) bool {
	return filepath.VolumeName(path) != "" || path != "" && filepath.ToSlash(path[:1]) == "/"
}

// IsLocal reports whether a path stays inside whichever folder it is joined to.
func IsLocal(path string) bool { return filepath.IsLocal(path) }

// Rel gives the way from base to target.
func Rel(base, target string) (string, error) {
	rel, err := filepath.Rel(base, target)
	return filepath.ToSlash(rel), err
}

// Abs joins a path to the working directory, unless it is absolute.
func Abs(path string) (string, error) {
	path, err := filepath.Abs(Clean(path))
	return respell(path), err
}

// EvalSymlinks follows the links in a path, which must exist.
func EvalSymlinks(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	return respell(path), err
}

// Glob lists the paths that match a pattern.
func Glob(pattern string) ([]string, error) {
	matches, err := filepath.Glob(pattern)
	for i := range matches {
		matches[i] = filepath.ToSlash(matches[i])
	}
	return matches, err
}

// WalkDir visits root and all that is below it, in order.
func WalkDir(root string, visit fs.WalkDirFunc) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		return visit(filepath.ToSlash(path), entry, err)
	})
}

// ToSlash gives a path lathe's separator, and changes nothing else.
func ToSlash(path string) string { return filepath.ToSlash(path) }

// FromSlash gives a path the system's own separator, for a program that takes no other.
func FromSlash(path string) string { return filepath.FromSlash(path) }
