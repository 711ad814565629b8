package filepath

import (
	"os"
	"path/filepath"
	"strings"
)

// OnWindows says that paths are Windows's.
const OnWindows = true

// plain rewrites the other ways to start a path as a drive or a share.
func plain(path string) string {
	path = filepath.ToSlash(path)
	for _, prefix := range [...]string{"//?/", "//./", "/??/"} {
		rest, found := strings.CutPrefix(path, prefix)
		if found && isDrive(filepath.VolumeName(rest), ':') {
			return rest
		}
		if found && len(rest) > 4 && strings.EqualFold(rest[:4], "UNC/") {
			path = "//" + rest[4:]
		}
	}
	if rest, isShare := strings.CutPrefix(path, "//"); isShare {
		host, rest, _ := strings.Cut(rest, "/")
		share, rest, _ := strings.Cut(rest, "/")
		if isDrive(share, '$') && isThisMachine(host) {
			return share[:1] + ":/" + rest
		}
		return path
	}
	if rest, isRooted := strings.CutPrefix(path, "/"); isRooted { // as Git Bash and Cygwin read it
		first, rest, _ := strings.Cut(strings.TrimPrefix(rest, "cygdrive/"), "/")
		if isDrive(first+":", ':') {
			return first + ":/" + rest
		}
		if first == "tmp" {
			return filepath.ToSlash(os.TempDir()) + "/" + rest
		}
	}
	return path
}

func isDrive(name string, mark byte) bool {
	return len(name) == 2 && name[1] == mark && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

func isThisMachine(host string) bool {
	return strings.EqualFold(host, "localhost") || host == "127.0.0.1" || strings.EqualFold(host, os.Getenv("COMPUTERNAME"))
}

// respell finishes a path that the standard library has cleaned.
func respell(path string) string {
	path = filepath.ToSlash(path)
	if strings.HasPrefix(path, "/") {
		path = filepath.ToSlash(filepath.Clean(plain(path)))
	}
	if volume := filepath.VolumeName(path); isDrive(volume, ':') {
		if !filepath.IsAbs(path) { // C:name starts at the working directory on that drive
			full, _ := filepath.Abs(path)
			path = filepath.ToSlash(full)
		}
		if path != "" && path[0] >= 'a' {
			path = strings.ToUpper(path[:1]) + path[1:]
		}
	}
	return trimNames(path)
}

// trimNames drops the dots and spaces that end a name, as Windows does before it opens a file.
func trimNames(path string) string {
	if !strings.Contains(path, "./") && !strings.Contains(path, " /") && strings.TrimRight(path, ". ") == path {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		if trimmed := strings.TrimRight(name, ". "); trimmed != "" {
			names[i] = trimmed
		}
	}
	return strings.Join(names, "/")
}
