package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
)

// Dirs are the folders that lathe reads and writes. None need exist yet.
type Dirs struct {
	Home    string
	Root    string // the project: the folder that lathe started in, links resolved
	Claude  string // the user's Claude Code folder, which lathe only reads
	Managed string // the administrator's Claude Code folder
	Config  string
	State   string
	Cache   string
}

// FindDirs locates the folders for the project at root.
func FindDirs(root string) (Dirs, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, errors.New("HOME is not set, so lathe has nowhere to keep its files")
	}
	if root, err = filepath.Abs(root); err != nil {
		return Dirs{}, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return Dirs{}, err
	}
	xdg := func(variable, fallback string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "lathe")
		}
		return filepath.Join(home, fallback, "lathe")
	}
	return Dirs{
		Home:    home,
		Root:    root,
		Claude:  cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")),
		Managed: managedDir,
		Config:  xdg("XDG_CONFIG_HOME", ".config"),
		State:   xdg("XDG_STATE_HOME", ".local/state"),
		Cache:   xdg("XDG_CACHE_HOME", ".cache"),
	}, nil
}

// Project is the folder for what lathe keeps about this project: trust, saved
// rules, checkpoints and memory.
func (d Dirs) Project() string { return filepath.Join(d.State, "projects", d.ProjectKey()) }

// ProjectKey names the project in a file name: readable, and unique by its hash.
func (d Dirs) ProjectKey() string {
	sum := sha256.Sum256([]byte(d.Root))
	name := []rune(filepath.Base(d.Root))
	if d.Root == string(filepath.Separator) {
		name = []rune("root")
	}
	return string(name[:min(len(name), 40)]) + "-" + hex.EncodeToString(sum[:6])
}

// Index is the folder for the project's index.
func (d Dirs) Index() string { return filepath.Join(d.Cache, "index", d.ProjectKey()) }
