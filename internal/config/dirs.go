package config

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"unicode/utf16"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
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

	// key names the project, and holder is its record. FindDirs sets them.
	key    string
	holder *holder
}

// FindDirs locates the folders for the project at root.
func FindDirs(root string) (Dirs, error) {
	home := paths.Home()
	if home == "" {
		return Dirs{}, errors.New("HOME is not set, so lathe has nowhere to keep its files")
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return Dirs{}, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return Dirs{}, err
	}
	xdg := func(variable, fallback string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "lathe")
		}
		return fallback
	}
	config, state, cache := ownFolders(home)
	d := Dirs{
		Home:    home,
		Root:    root,
		Claude:  filepath.Clean(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home+"/.claude")),
		Managed: managedDir,
		Config:  xdg("XDG_CONFIG_HOME", config),
		State:   xdg("XDG_STATE_HOME", state),
		Cache:   xdg("XDG_CACHE_HOME", cache),
	}
	d.identify()
	return d, nil
}

// Project is the folder for what lathe keeps about this project: trust, saved
// rules, checkpoints and memory.
func (d Dirs) Project() string { return filepath.Join(d.State, "projects", d.ProjectKey()) }

// ProjectKey names the project in a file name. It stays the same when the project is moved.
func (d Dirs) ProjectKey() string {
	if d.key != "" {
		return d.key
	}
	return keyFor(d.Root, "")
}

// Index is the folder for the project's index.
func (d Dirs) Index() string { return filepath.Join(d.Cache, "index", d.ProjectKey()) }

// ClaudeProject is where Claude Code keeps the conversations and the memory of the project at root.
func (d Dirs) ClaudeProject(root string) string {
	const longest = 200
	var name []byte
	for _, unit := range utf16.Encode([]rune(root)) {
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	projects := filepath.Join(d.Claude, "projects")
	if len(name) > longest { // Claude Code cuts it, and adds a hash of its own
		entries, _ := os.ReadDir(projects)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), string(name[:longest])) {
				return filepath.Join(projects, entry.Name())
			}
		}
	}
	return filepath.Join(projects, string(name))
}
