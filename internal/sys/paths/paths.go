// Package paths compares paths as the file system does. Whether case and the composition
// of accents matter is a property of each folder, so where they differ the disk is asked.
package paths

import (
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lathe/internal/sys/filepath"
)

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(path, dir string) bool {
	if dir == "" { // no folder at all, such as the repository of a project that has none
		return false
	}
	if rest, found := strings.CutPrefix(path, dir); found {
		return rest == "" || rest[0] == '/' || dir[len(dir)-1] == '/'
	}
	start := leading(path, strings.Count(dir, "/")+1)
	return filepath.IsAbs(dir) && alike(start, dir) && sameFile(start, dir)
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// AsOnDisk gives an absolute path in the case that its names have on Windows's disk, so that a file has one name.
func AsOnDisk(path string) string {
	if !filepath.OnWindows {
		return path
	}
	if real := Resolve(path); strings.EqualFold(real, path) {
		return real
	}
	return path
}

// Outermost sorts paths, and drops those that lie within another.
func Outermost(paths []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(sorted), func(path string) bool {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if _, found := slices.BinarySearch(sorted, filepath.Dir(path)); found {
				return true
			}
		}
		return false
	})
}

// Exists reports whether anything has this name, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IgnoresCase reports whether a folder, or else the nearest above it that can tell, takes names in any case.
func IgnoresCase(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file, err := os.Open(dir)
		if err != nil {
			continue
		}
		names, _ := file.Readdirnames(16)
		_ = file.Close()
		for _, name := range names {
			if other := swapCase(name); other != name {
				return sameFile(filepath.Join(dir, name), filepath.Join(dir, other))
			}
		}
	}
	return false
}

// Fold gives the one spelling of all that a lenient file system takes for the same name.
func Fold(name string) string { return norm.NFC.String(strings.ToLower(name)) }

func alike(a, b string) bool {
	return strings.EqualFold(a, b) || (!isASCII(a) || !isASCII(b)) && Fold(a) == Fold(b)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// leading gives the first n names of a path.
func leading(path string, n int) string {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		n--
		if n == 0 {
			return path[:i]
		}
	}
	return path
}

func swapCase(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, name)
}

func sameFile(a, b string) bool {
	second, err := os.Lstat(b)
	if err != nil {
		return false
	}
	first, err := os.Lstat(a)
	return err == nil && os.SameFile(first, second)
}
