package paths

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

// Resolve gives the path that Windows would reach from an absolute one: links, junctions and substituted drives followed,
// dangling ones too, short names written out, and each name spelled as it is on disk. A stream counts as its file.
// The path need not exist.
func Resolve(path string) string {
	path, _ = filepath.Abs(path) // which adds the drive to one that has none
	path = withoutStreams(path)
	rest := ""
	for links := 0; !Foreign(path); {
		if final, err := finalName(path); err == nil {
			return filepath.Join(onSameDrive(final, path), rest)
		}
		dir := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil && links < 100 {
			links++
			if filepath.IsAbs(target) {
				dir = ""
			}
			path = filepath.Join(dir, target)
			continue
		}
		if dir == path {
			break
		}
		path, rest = dir, filepath.Join(filepath.Base(path), rest)
	}
	return filepath.Join(path, rest)
}

func withoutStreams(path string) string {
	volume := filepath.Volume(path)
	names := strings.Split(path[len(volume):], "/")
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ":")
	}
	return filepath.Clean(volume + strings.Join(names, "/"))
}

func finalName(path string) (string, error) {
	handle, err := disk.OpenHandle(path, 0, windows.OPEN_EXISTING, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	for name := make([]uint16, 512); ; {
		length, err := windows.GetFinalPathNameByHandle(handle, &name[0], uint32(len(name)), 0)
		if err != nil { // some drivers, as of disks in memory, cannot say
			return filepath.EvalSymlinks(path)
		}
		if int(length) < len(name) {
			return filepath.Clean(windows.UTF16ToString(name)), nil
		}
		name = make([]uint16, length+1)
	}
}

// onSameDrive keeps the letter of a network drive, since many programs cannot start in a share's own name.
func onSameDrive(final, asked string) string {
	drive := filepath.Volume(asked) + "/"
	if !strings.HasPrefix(final, "//") || strings.HasPrefix(drive, "//") {
		return final
	}
	if share, err := finalName(drive); err == nil && Within(final, share) {
		return filepath.Join(drive, final[len(share):])
	}
	return final
}

// Foreign reports whether lathe cannot tell which file a clean path is. It may name a device, start at Git Bash's own root,
// or be on another machine, to which a mere look would send the user's login. The shares that hold the project and the home are not foreign.
func Foreign(path string) bool {
	volume := Fold(filepath.Volume(path))
	return strings.HasPrefix(path, "/") && (volume == "" || !ownShares()[volume])
}

var ownShares = sync.OnceValue(func() map[string]bool {
	dir, _ := os.Getwd()
	return map[string]bool{Fold(filepath.Volume(dir)): true, Fold(filepath.Volume(Home())): true, Fold(filepath.Volume(os.Getenv("APPDATA"))): true}
})
