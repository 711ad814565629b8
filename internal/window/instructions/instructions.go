// Package instructions finds the files that tell the model how to work here:
// CLAUDE.md, AGENTS.md, rules and memory.
package instructions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"lathe/internal/config"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
	"lathe/internal/window"
)

// File is a loaded instruction file.
type File struct {
	Path string
	// Scope says whose it is and where it applies, in words.
	Scope  string
	Text   string
	Tokens int
}

// Set is the instruction files of one agent. It is safe for concurrent use.
type Set struct {
	// Config gives the settings as they stand.
	Config func() *config.Config
	// Hidden reports whether a file must not be sent, even by an import.
	Hidden func(path string) bool
	// Mask replaces the secrets in a file's text.
	Mask func(text string) string
	// Warn tells the user of a file that was passed over.
	Warn func(text string)

	mu      sync.Mutex
	files   []File
	waiting []rule          // rules whose paths no call has touched yet
	visited map[string]bool // files and folders, by their real paths
	reached []string
	warned  map[string]bool
	exclude []string
}

// Load reads everything afresh: what applies from the start, and what work has reached since.
func (s *Set) Load() {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg := s.Config()
	dirs := cfg.Dirs
	s.files = nil
	s.waiting = nil
	s.visited = map[string]bool{}
	s.exclude = nil
	for layer, raw := range cfg.All("claudeMdExcludes") {
		var globs []string
		if json.Unmarshal(raw, &globs) != nil {
			s.warn("%s: claudeMdExcludes must be a list of globs.", layer.Path)
		}
		for _, glob := range globs {
			s.exclude = append(s.exclude, paths.SlashGlob(glob))
		}
	}

	s.add(filepath.Join(dirs.Managed, "CLAUDE.md"), "from the administrator", "")
	for _, dir := range []string{dirs.Claude, dirs.Config} {
		if !cfg.Discovers(config.ScopeUser) {
			break
		}
		s.add(filepath.Join(dir, "CLAUDE.md"), "the user's own", "")
		s.add(filepath.Join(dir, "AGENTS.md"), "the user's own", "")
		s.addRules(filepath.Join(dir, "rules"), dirs.Root, "")
	}
	for _, dir := range slices.Backward(ancestors(dirs.Root, "")) {
		s.addFolder(dir, "for the project")
	}
	for _, path := range s.reached {
		s.reach(path)
	}
}

// Reach loads what applies to a file that a call has touched.
func (s *Set) Reach(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before := len(s.files); s.visited != nil {
		s.reach(path)
		if len(s.files) > before {
			s.reached = append(s.reached, path)
		}
	}
}

// Resume loads a file that the conversation had reached before.
func (s *Set) Resume(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reached = append(s.reached, file)
}

// Files gives what is loaded, from the most general to the most specific.
func (s *Set) Files() []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.files)
}

// reach goes by the path as written and, where links lead elsewhere, by the file's real place too.
func (s *Set) reach(path string) {
	s.reachAt(path)
	if real := paths.Resolve(path); real != path {
		s.reachAt(real)
	}
}

func (s *Set) reachAt(path string) {
	root := s.Config().Dirs.Root
	if paths.Within(path, root) {
		for _, dir := range slices.Backward(ancestors(filepath.Dir(path), root)) {
			rel, _ := filepath.Rel(root, dir)
			s.addFolder(dir, "for work in "+rel+"/")
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(r rule) bool {
		if r.Path != path && !r.matches(path) {
			return false
		}
		s.keep(r.File, r.boundary, 0)
		return true
	})
}

// ancestors lists dir and its parents, up to but without stop.
func ancestors(dir, stop string) (dirs []string) {
	for ; dir != stop && (stop == "" || paths.Within(dir, stop)); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return dirs
}

func (s *Set) addFolder(dir, scope string) {
	if s.visited[dir] {
		return
	}
	s.visited[dir] = true
	// A project's files may reach as far as its repository, and no further.
	boundary := s.Config().Dirs.Top()
	if paths.Within(boundary, dir) {
		boundary = dir
	}
	shared := s.Config().Discovers(config.ScopeProject)
	if shared {
		for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md"} {
			s.add(filepath.Join(dir, name), scope, boundary)
		}
	}
	if s.Config().Discovers(config.ScopeLocal) {
		s.add(filepath.Join(dir, "CLAUDE.local.md"), scope, boundary)
	}
	if shared {
		s.addRules(filepath.Join(dir, ".claude", "rules"), dir, boundary)
	}
}

func (s *Set) add(path, scope, boundary string) {
	if text, ok := s.read(path, boundary); ok {
		s.keep(File{Path: path, Scope: scope, Text: text}, boundary, 0)
	}
}

// mostHops is how deep imports nest.
const mostHops = 4

// keep adds a file, followed by those that it imports.
func (s *Set) keep(file File, boundary string, hops int) {
	text, imports := parse(file.Text)
	file.Text = text
	file.Tokens = window.Tokens(text)
	if text != "" {
		s.files = append(s.files, file)
	}
	for _, name := range imports {
		path := (&tool.Workspace{Root: filepath.Dir(file.Path), Home: s.Config().Dirs.Home}).Abs(name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			if err != nil && isMeantToExist(name) {
				s.warn("%s imports %s, which does not exist.", file.Path, path)
			}
			continue
		}
		if hops == mostHops {
			s.warn("%s was not loaded: imports nest at most %d deep.", path, mostHops)
		} else if text, ok := s.read(path, boundary); ok {
			s.keep(File{Path: path, Scope: file.Scope, Text: text}, boundary, hops+1)
		}
	}
}

// isMeantToExist tells a broken import from the other words with an @, and from
// an import out of the home folder, which only some of a team's members fill.
func isMeantToExist(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".md") && !strings.HasPrefix(name, "~") && !strings.Contains(name, " ")
}

// read gives a file's text, once. A project's file that leads outside boundary,
// by a link or an import, is read only with the user's approval.
func (s *Set) read(path, boundary string) (string, bool) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || paths.IsDir(path) {
		return "", false
	}
	real, err := filepath.EvalSymlinks(path)
	if err == nil && (s.visited[real] || slices.ContainsFunc(s.exclude, func(glob string) bool { return paths.MatchGlob(glob, path) })) {
		return "", false
	}
	var text string
	switch {
	case err != nil:
	case s.Hidden(path):
		err = errors.New("it is a secret or denied file")
	case boundary != "" && !paths.Within(real, boundary) && !s.approved(real):
		err = fmt.Errorf("it is outside the project; to allow it, run `/memory allow %s`", real)
	default:
		s.visited[real] = true
		text, err = textfile.ReadText(real)
	}
	if err != nil {
		s.warn("The instructions in %s were not loaded: %v.", path, err)
	}
	return s.Mask(strings.ReplaceAll(text, "\r\n", "\n")), err == nil
}

// Approved is the setting that lists the outside files that a project may import.
const Approved = "approvedImports"

func (s *Set) approved(path string) bool {
	var paths []string
	_, _ = s.Config().Get(Approved, &paths) // a bad value approves nothing
	return slices.Contains(paths, path)
}

func (s *Set) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if s.warned == nil {
		s.warned = map[string]bool{}
	}
	if !s.warned[text] {
		s.warned[text] = true
		s.Warn(text)
	}
}
