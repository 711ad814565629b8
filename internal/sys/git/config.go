package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// HooksPath is the folder that core.hooksPath names, or "".
func (r Repository) HooksPath() string {
	return r.configuredPath("core.hookspath")
}

// ExcludesFile is the user's own ignore file. The zero Repository gives the one for folders outside any.
func (r Repository) ExcludesFile() string {
	return cmp.Or(r.configuredPath("core.excludesfile"), filepath.Join(userFolder(), "ignore"))
}

// SignsCommits reports whether commit.gpgSign is on.
func (r Repository) SignsCommits() bool {
	return r.Top != "" && slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(r.config().values["commit.gpgsign"]))
}

func (r Repository) configuredPath(key string) string {
	value := r.config().values[key]
	if value == "" {
		return ""
	}
	return follow(r.Top, expandHome(value))
}

// config is all of git's settings for one repository, as git itself gave them.
// Only git knows every place that they come from, with includes and their conditions.
type config struct {
	values map[string]string
	// own are the values that the repository itself sets.
	own map[string][]string
	// files are those that the settings come from, or would if they existed.
	files []string
	stamp string
}

// configs holds the last answer for each repository, since starting git takes a few milliseconds.
var configs struct {
	sync.Mutex
	byDir map[string]*config
}

func (r Repository) config() *config {
	configs.Lock()
	defer configs.Unlock()
	if known := configs.byDir[r.Dir]; known != nil && known.stamp == stamp(known.files) {
		return known
	}
	if configs.byDir == nil {
		configs.byDir = map[string]*config{}
	}
	configs.byDir[r.Dir] = r.askForConfig()
	return configs.byDir[r.Dir]
}

// askForConfig gives no settings if git is absent or cannot read its own files, since it then obeys none.
func (r Repository) askForConfig() *config {
	c := &config{values: map[string]string{}, own: map[string][]string{}}
	c.files = []string{expandHome("~/.gitconfig"), filepath.Join(userFolder(), "config"), os.Getenv("GIT_CONFIG_GLOBAL")}
	if r.Dir != "" { // an include may depend on the branch, and so on HEAD
		c.files = append(c.files, r.Common+"/config", r.Dir+"/config.worktree", r.Dir+"/HEAD")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// Naming the folder also keeps git from passing over a repository that another user owns.
	out, _ := Query(ctx, "/", configEnviron(), "--git-dir="+cmp.Or(r.Dir, os.DevNull), "config", "--list", "--null", "--show-scope", "--show-origin")

	fields := strings.Split(out, "\x00")
	for i := 0; i+2 < len(fields); i += 3 {
		scope, origin := fields[i], fields[i+1]
		key, value, _ := strings.Cut(fields[i+2], "\n")
		if scope == "local" || scope == "worktree" {
			c.own[key] = append(c.own[key], value)
		}
		if scope != "command" {
			c.values[key] = value
		}
		file, fromFile := strings.CutPrefix(origin, "file:")
		if fromFile {
			c.files = append(c.files, file)
		}
		if fromFile && strings.HasPrefix(key, "include") {
			c.files = append(c.files, follow(filepath.Dir(file), expandHome(value)))
		}
	}
	slices.Sort(c.files)
	c.files = slices.Compact(c.files)
	c.stamp = stamp(c.files)
	return c
}

// configEnviron is the variables that say where git's settings are.
func configEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !locatesHome(entry) && name != "XDG_CONFIG_HOME" && !strings.HasPrefix(name, "GIT_CONFIG_")
	})
}

// stamp differs once one of the files, or a variable that locates them, has changed.
func stamp(files []string) string {
	stamp := fmt.Append(nil, configEnviron())
	for i, file := range files {
		if info, err := os.Stat(file); err == nil {
			stamp = fmt.Appendln(stamp, i, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}

func userFolder() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git")
}

func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return path
	}
	return filepath.Join(cmp.Or(os.Getenv("HOME"), paths.Home()), rest) // git prefers HOME on Windows too
}
