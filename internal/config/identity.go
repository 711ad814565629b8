package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// A project is a folder, and not a path. What lathe keeps about it is filed under
// a key that is made from its first path. In the state's "folders", ID names a
// folder's key, KEY.json says who holds a key, and KEY.last names the key last used at a path that has another.

// holder is the folder that a key belongs to.
type holder struct {
	Folder string `json:"folder"`
	place
	// Former are the places that it has been moved from, oldest first.
	Former []place `json:"former,omitempty"`
}

// place is where a project is, and where the top of its repository is.
type place struct {
	Root string `json:"root"`
	Top  string `json:"top"`
}

// folderID tells a folder from its copies, and from one that takes its place, and survives a move within a disk.
func folderID(path string) string {
	inode, born, err := birth(path)
	switch {
	case err != nil:
		return ""
	case born == 0: // the inode alone may be given to another folder, so it counts only at this path
		return fmt.Sprintf("%d.%.6x", inode, sha256.Sum256([]byte(path)))
	default:
		return fmt.Sprintf("%d.%d", inode, born)
	}
}

// keyFor makes a key that is readable, and unique by its hash.
func keyFor(root, salt string) string {
	sum := sha256.Sum256([]byte(root + salt))
	name := []rune(filepath.Base(root))
	if root == filepath.Dir(root) {
		name = []rune("root")
	}
	return string(name[:min(len(name), 40)]) + "-" + hex.EncodeToString(sum[:6])
}

func (d Dirs) register(name string) string { return filepath.Join(d.State, "folders", name) }

func (d Dirs) holderOf(key string) (h holder) {
	data, _ := os.ReadFile(d.register(key + ".json"))
	_ = json.Unmarshal(data, &h) // a key without a sound record is free
	return h
}

// findKey gives the key for the folder at Root, and whoever holds it now. It changes nothing.
func (d Dirs) findKey(folder string) (string, holder) {
	if known, err := os.ReadFile(d.register(folder)); err == nil && len(known) > 0 {
		h := d.holderOf(string(known))
		// A snapshot or a second mount has the same ID, but the first is then still where it was.
		if h.Root == d.Root || h.Folder != folder || folderID(h.Root) != folder {
			return string(known), h
		}
	}
	key := keyFor(d.Root, "")
	if last, err := os.ReadFile(d.register(key + ".last")); err == nil && d.holderOf(string(last)).Root == d.Root {
		key = string(last)
	}
	h := d.holderOf(key)
	if h.Folder != "" && h.Folder != folder && h.livesElsewhere(d.Root) {
		key = keyFor(d.Root, folder)
		h = d.holderOf(key)
	}
	return key, h
}

// livesElsewhere reports whether the holder is known to have moved, or has been renamed beside root.
// Otherwise it is taken to be gone, and a new clone at its path goes on with its history.
func (h holder) livesElsewhere(root string) bool {
	if h.Root != root {
		return true
	}
	parent := filepath.Dir(root)
	siblings, _ := os.ReadDir(parent)
	return slices.ContainsFunc(siblings, func(e os.DirEntry) bool { return e.IsDir() && folderID(filepath.Join(parent, e.Name())) == h.Folder })
}

// identify settles the project's key, and records the folder as its holder.
func (d *Dirs) identify() {
	folder := folderID(d.Root)
	if folder == "" {
		return
	}
	key, h := d.findKey(folder)
	d.key, d.holder = key, &h
	if h.Folder == folder && h.Root == d.Root {
		return
	}
	if h.Folder != "" && h.Folder != folder {
		if err := d.handOver(h.Folder, folder); err != nil {
			d.key = keyFor(d.Root, folder)
			d.holder = nil
			return
		}
	}
	if h.Root != "" && h.Root != d.Root {
		h.Former = append(h.Former, h.place)
	}
	h.Folder = folder
	h.place = place{d.Root, d.Top()}
	record, _ := json.Marshal(h)
	// If the state cannot be written, the next start comes to the same key in the same way.
	_ = replaceFile(d.register(key+".json"), record)
	if known, _ := os.ReadFile(d.register(folder)); len(known) == 0 {
		_ = replaceFile(d.register(folder), []byte(key))
	}
	if byPath := keyFor(d.Root, ""); byPath != key {
		_ = replaceFile(d.register(byPath+".last"), []byte(key))
	}
}

// handOver sets aside the trust that one folder was given, and brings back the other's if it has had the key before.
func (d Dirs) handOver(from, to string) error {
	aside := func(folder string) string { return d.trustFile() + "." + folder }
	if err := disk.Rename(d.trustFile(), aside(from)); err != nil && !absent(err) {
		return err
	}
	if disk.Rename(aside(to), d.trustFile()) == nil || paths.Exists(d.register(to)) {
		_ = os.Remove(d.register(from)) // the first holder is back, so the other gets a key of its own
	}
	return nil
}

// replaceFile does not wait for the disk, since a start is waiting, and a record that is lost is made again.
func replaceFile(path string, data []byte) error {
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(draft, data, 0o600)); err != nil {
		return err
	}
	return disk.Rename(draft, path)
}

// at gives the folders of the project at another root, if lathe has kept anything about that very folder.
func (d Dirs) at(root string) (other Dirs, known bool) {
	if root == d.Root {
		return d, true
	}
	other, other.Root = d, root
	folder := folderID(root)
	key, h := other.findKey(folder)
	other.key, other.holder = key, &h
	return other, h.Folder == "" || h.Folder == folder
}

// FormerRoots lists the paths that the project has been moved from.
func (d Dirs) FormerRoots() (roots []string) {
	if d.holder != nil {
		for _, former := range d.holder.Former {
			roots = append(roots, former.Root)
		}
	}
	return roots
}

// Relocate gives where a path is now, if it was stored before the project was moved.
func (d Dirs) Relocate(path string) string {
	if path == "" || d.holder == nil || paths.Within(path, d.holder.Top) {
		return path
	}
	for _, former := range slices.Backward(d.holder.Former) {
		if paths.Within(path, former.Root) {
			return d.Root + strings.TrimPrefix(path, former.Root)
		}
		movedTogether := strings.TrimPrefix(former.Root, former.Top) == strings.TrimPrefix(d.Root, d.holder.Top)
		if movedTogether && paths.Within(path, former.Top) {
			return d.holder.Top + strings.TrimPrefix(path, former.Top)
		}
	}
	return path
}
