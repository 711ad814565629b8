// Package market installs plugins, and keeps the marketplaces that they come from. It writes only in lathe's own folders.
package market

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// Manager does one command's work.
type Manager struct {
	Settings   *config.Live
	Supervisor *proc.Supervisor
	// Confirm puts a question to the user, with the things that it is about. Without it, there is nobody to ask.
	Confirm func(ctx context.Context, question string, items []string) (bool, error)
	// Scripted says that the command was given to lathe itself by a program, which has thereby agreed to a first install.
	Scripted bool

	out io.Writer
	// scope is "user" or "local". Yes answers every question.
	scope string
	yes   bool
	// updating leaves each plugin's scope as it is, and whether it is on.
	updating bool
}

func (m *Manager) cfg() *config.Config { return m.Settings.Config() }
func (m *Manager) shelf() plugin.Shelf { return m.cfg().Dirs.Plugins() }

// say writes a line. Much of it comes from plugins, so it is made safe for a terminal.
func (m *Manager) say(format string, args ...any) {
	fmt.Fprintln(m.out, textfile.Inert(fmt.Sprintf(format, args...)))
}

// Indented sets items off, so that none of their lines can pass for lathe's own.
func Indented(items []string) string {
	return "  | " + strings.ReplaceAll(strings.Join(items, "\n"), "\n", "\n  | ")
}

// edit changes one entry of an object in a file. A nil value deletes it.
func edit(path, object, key string, value any) error {
	return config.Update(path, func(file map[string]json.RawMessage) error {
		entries := file
		if object != "" {
			entries = map[string]json.RawMessage{}
			if old := file[object]; old != nil && string(old) != "null" && json.Unmarshal(old, &entries) != nil {
				return fmt.Errorf("%s: %q is not an object; the file was left as it is", path, object)
			}
		}
		delete(entries, key)
		if value != nil {
			entries[key] = llm.JSON(value)
		}
		if object != "" {
			file[object] = llm.JSON(entries)
		}
		return nil
	})
}

// settingsFile is where the scope's choices go.
func (m *Manager) settingsFile() string {
	if m.scope == "local" {
		return m.cfg().Dirs.SavedSettings()
	}
	return m.cfg().Dirs.UserSettings()
}

// known finds a plugin that is here already, by its ID or by its name alone.
func (m *Manager) known(name string) (config.KnownPlugin, error) {
	all, _ := m.cfg().KnownPlugins()
	all = slices.DeleteFunc(all, func(k config.KnownPlugin) bool { return k.ID != name && !strings.HasPrefix(k.ID, name+"@") })
	switch len(all) {
	case 0:
		return config.KnownPlugin{}, fmt.Errorf("no plugin named %s is installed; `lathe plugin list` shows those that are", name)
	case 1:
		return all[0], nil
	default:
		return config.KnownPlugin{}, fmt.Errorf("%s could be %s or %s; give the whole name", name, all[0].ID, all[1].ID)
	}
}

// own is known for one that lathe installed.
func (m *Manager) own(name string) (id string, installed plugin.Installation, err error) {
	k, err := m.known(name)
	if err != nil {
		return "", installed, err
	}
	all, err := m.shelf().Installed()
	if err != nil || len(all[k.ID]) == 0 {
		return "", installed, cmp.Or(err, fmt.Errorf("%s is from %s, which lathe does not change; `lathe plugin disable` turns it off, and `lathe plugin install` makes a copy of lathe's own", k.ID, k.By))
	}
	return k.ID, all[k.ID][0], nil
}

func (m *Manager) setEnabled(name string, on bool) error {
	k, err := m.known(name)
	if err != nil && (on || !strings.Contains(name, "@")) { // one that settings ask for, but is not here, can be turned off too
		return err
	}
	id := cmp.Or(k.ID, name)
	if err := edit(m.settingsFile(), "enabledPlugins", id, on); err != nil {
		return err
	}
	m.Settings.Reload()
	if now, err := m.known(id); err == nil && (now.Off == "") != on {
		return fmt.Errorf("saved, but settings that come first say otherwise of %s; try --scope local, or see `lathe doctor`", id)
	}
	if on {
		m.say("Enabled %s.", id)
	} else {
		m.say("Disabled %s.", id)
	}
	return nil
}

func (m *Manager) uninstall(name string) error {
	id, installed, err := m.own(name)
	if err != nil {
		return err
	}
	if err := edit(m.shelf().File(plugin.InstalledFile), "plugins", id, nil); err != nil {
		return err
	}
	dirs := m.cfg().Dirs
	for _, file := range []string{dirs.UserSettings(), dirs.SavedSettings()} {
		if paths.Exists(file) {
			err = errors.Join(err, edit(file, "enabledPlugins", id, nil))
		}
	}
	if secrets := m.shelf().File(plugin.SecretsFile); paths.Exists(secrets) {
		err = errors.Join(err, edit(secrets, "", id, nil))
	}
	m.discard(filepath.Dir(installed.InstallPath)) // with the copies that updates have replaced
	m.say("Removed %s.", id)
	if data := m.shelf().Data(id); os.Remove(data) != nil && paths.Exists(data) {
		m.say("What it has stored is still in %s.", data)
	}
	return err
}

// discard deletes a folder, but only from lathe's shelf, whatever a record says.
func (m *Manager) discard(folder string) {
	if m.isOnShelf(folder) {
		textfile.RemoveAll(folder)
	}
}

func (m *Manager) isOnShelf(folder string) bool {
	return paths.Within(filepath.Dir(folder), string(m.shelf()))
}

// newFolder makes an empty one on the shelf, whose name starts with the last of some names.
func (m *Manager) newFolder(names ...string) (string, error) {
	path := filepath.Join(append([]string{string(m.shelf())}, names...)...)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(filepath.Dir(path), filepath.Base(path)+"-")
}

// configure sets options, given as KEY=VALUE. A sensitive one stays out of the settings.
func (m *Manager) configure(name string, assignments []string) error {
	k, err := m.known(name)
	if err != nil {
		return err
	}
	p, err := k.Load()
	if err != nil {
		return err
	}
	for _, assignment := range assignments {
		key, value, assigned := strings.Cut(assignment, "=")
		option, exists := p.Options[key]
		if !assigned || !exists {
			return fmt.Errorf("give KEY=VALUE for one of the options that `lathe plugin details %s` lists", k.ID)
		}
		if err := option.Check(value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		file := m.settingsFile()
		path := []string{"pluginConfigs", k.ID, "options", key}
		if option.Sensitive {
			file = m.shelf().File(plugin.SecretsFile)
			path = []string{k.ID, key}
		}
		if err := set(file, path, value); err != nil {
			return err
		}
		m.say("Set %s in %s.", key, file)
	}
	return nil
}

// set puts a value at a path of keys in a file.
func set(file string, path []string, value string) error {
	return config.Update(file, func(top map[string]json.RawMessage) error {
		var object map[string]any
		_ = json.Unmarshal(top[path[0]], &object) // anything else there could not have worked
		top[path[0]] = llm.JSON(with(object, path[1:], value))
		return nil
	})
}

func with(object map[string]any, path []string, value string) any {
	if len(path) == 0 {
		return value
	}
	if object == nil {
		object = map[string]any{}
	}
	inner, _ := object[path[0]].(map[string]any)
	object[path[0]] = with(inner, path[1:], value)
	return object
}
