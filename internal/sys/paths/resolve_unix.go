//go:build unix

package paths

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"lathe/internal/sys/filepath"
)

// Resolve gives the path that the kernel would reach from an absolute one: links followed, dangling
// ones too, ".." taken after them, and each name spelled as it is on disk. It need not exist.
func Resolve(path string) string {
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		if filepath.Dir(next) == at && next != at {
			next = filepath.Join(at, spelling(at, rest[0]))
		}
		rest = rest[1:]
		if next == at {
			continue
		}
		target, err := os.Readlink(next)
		links++
		if err != nil || links > 1000 {
			at = next
			continue
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at
}

// Foreign reports whether lathe cannot tell which file a path is. Only Windows has such paths.
func Foreign(string) bool { return false }

// strictFolders holds those in which case has been seen to matter.
var strictFolders sync.Map

// spelling gives the name under which a folder lists what the given name reaches.
func spelling(dir, name string) string {
	if _, strict := strictFolders.Load(dir); strict && isASCII(name) {
		return name
	}
	other := respell(name)
	if other == name || !Exists(filepath.Join(dir, name)) {
		return name
	}
	if !sameFile(filepath.Join(dir, name), filepath.Join(dir, other)) {
		if isASCII(name) {
			strictFolders.Store(dir, true)
		}
		return name
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
	}
	for _, entry := range entries {
		if Fold(entry.Name()) == Fold(name) {
			return entry.Name()
		}
	}
	return name
}

// respell gives a name that only a lenient file system takes for the same.
func respell(name string) string {
	for _, other := range [...]string{norm.NFC.String(name), norm.NFD.String(name)} {
		if other != name {
			return other
		}
	}
	return swapCase(name)
}
