package skill

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"lathe/internal/config"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

//go:embed builtin
var builtin embed.FS

// Library is all the definitions that were found. Of two with one name, it has the one that wins.
type Library struct {
	Skills []*Skill
	Agents []*Agent
	// Problems name each file that could not be loaded, and why.
	Problems []string
}

// Skill finds one by name, or gives nil.
func (l *Library) Skill(name string) *Skill {
	for _, same := range []func(*Skill) bool{func(s *Skill) bool { return s.Name == name }, func(s *Skill) bool { return s.Named(name) }} {
		if i := slices.IndexFunc(l.Skills, same); i >= 0 {
			return l.Skills[i]
		}
	}
	return nil
}

// Agent finds one by name, whatever its case, or gives nil.
func (l *Library) Agent(name string) *Agent {
	if i := slices.IndexFunc(l.Agents, func(a *Agent) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		return l.Agents[i]
	}
	return nil
}

// place is a folder that may hold skills/, commands/ and agents/.
type place struct {
	dir       string
	inProject bool
}

type finder struct {
	Library
	cfg      *config.Config
	hidden   func(path string) bool
	taken    map[string]bool
	resolved map[string]string
}

// Find reads the folders that the settings allow. Given are the agents from the
// command line, and hidden says which of the project's files must not be read.
func Find(cfg *config.Config, given []*Agent, hidden func(path string) bool) *Library {
	f := finder{cfg: cfg, hidden: hidden, taken: map[string]bool{}, resolved: map[string]string{}}
	d := cfg.Dirs
	managed := []place{{dir: filepath.Join(d.Managed, ".claude")}}
	var user, project []place
	if cfg.Discovers(config.ScopeUser) {
		user = []place{{dir: d.Config}, {dir: d.Claude}, {dir: filepath.Join(d.Home, ".agents")}}
	}
	if cfg.Discovers(config.ScopeProject) {
		for _, folder := range d.Folders() {
			project = append(project, place{filepath.Join(folder, ".claude"), true}, place{filepath.Join(folder, ".agents"), true})
		}
	}
	places := slices.Concat(managed, user, project)
	for _, p := range places {
		f.skillsIn(p)
	}
	for _, p := range places {
		f.eachFile(p, "commands", func(origin Origin, name, text string) {
			f.addSkill(&Skill{Origin: origin, Name: name}, text)
		})
	}
	f.agentsIn(managed)
	f.addAgents(given...)
	f.agentsIn(slices.Concat(project, user))
	f.builtIn()
	return &f.Library
}

func (f *finder) skillsIn(p place) {
	dir := filepath.Join(p.dir, "skills")
	for _, entry := range f.list(dir) {
		origin := Origin{filepath.Join(dir, entry.Name(), "SKILL.md"), p.inProject}
		if entry.IsDir() { // and so no link
			f.resolved[filepath.Dir(origin.Path)] = filepath.Join(f.resolve(dir), entry.Name())
		}
		if text, ok := f.read(origin); ok {
			f.addSkill(&Skill{Origin: origin, Name: entry.Name()}, text)
		} else if _, err := os.Stat(filepath.Dir(origin.Path)); err != nil {
			f.Problems = append(f.Problems, filepath.Dir(origin.Path)+" is a link that leads nowhere")
		}
	}
}

func (f *finder) addSkill(s *Skill, text string) {
	if s.Name = strings.Join(strings.Fields(s.Name), "-"); !f.taken[s.Name] {
		s.describe(text)
		f.Skills, f.taken[s.Name] = append(f.Skills, s), true
	}
}

func (f *finder) agentsIn(places []place) {
	for _, p := range places {
		f.eachFile(p, "agents", func(origin Origin, _, text string) {
			if a, err := parseAgent(origin, text, origin.trusts(f.cfg, text)); err != nil {
				f.Problems = append(f.Problems, err.Error())
			} else if a != nil {
				f.addAgents(a)
			}
		})
	}
}

func (f *finder) addAgents(agents ...*Agent) {
	for _, a := range agents {
		if f.Agent(a.Name) == nil {
			f.Agents = append(f.Agents, a)
		}
	}
}

func (f *finder) builtIn() {
	origin := Origin{Path: BuiltIn}
	entries, _ := builtin.ReadDir("builtin")
	for _, entry := range entries {
		data, _ := builtin.ReadFile("builtin/" + entry.Name())
		if name, isCommand := strings.CutSuffix(entry.Name(), ".command.md"); isCommand {
			f.addSkill(&Skill{Origin: origin, Name: name, text: string(data)}, string(data))
		} else if a, err := parseAgent(origin, string(data), true); err == nil {
			f.addAgents(a)
		}
	}
}

// eachFile visits the Markdown files below one of a place's folders. A file's name is its path there, with colons.
func (f *finder) eachFile(p place, kind string, visit func(origin Origin, name, text string)) {
	var seen []os.FileInfo // links are followed, so a folder can come round again
	var descend func(dir, prefix string)
	descend = func(dir, prefix string) {
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() || slices.ContainsFunc(seen, func(old os.FileInfo) bool { return os.SameFile(old, info) }) {
			return
		}
		seen = append(seen, info)
		for _, entry := range f.list(dir) {
			origin, extension := Origin{filepath.Join(dir, entry.Name()), p.inProject}, filepath.Ext(entry.Name())
			if !strings.EqualFold(extension, ".md") {
				descend(origin.Path, prefix+entry.Name()+":")
			} else if text, ok := f.read(origin); ok {
				visit(origin, prefix+strings.TrimSuffix(entry.Name(), extension), text)
			}
		}
	}
	if filepath.Base(p.dir) != ".agents" { // which holds skills alone
		descend(filepath.Join(p.dir, kind), "")
	}
}

func (f *finder) list(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	f.note(err)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name()[0] == '.' })
}

func (f *finder) read(origin Origin) (text string, ok bool) {
	text, err := origin.read(f.cfg)
	if err == nil && origin.InProject && (f.hidden(origin.Path) || f.resolve(origin.Path) != origin.Path && f.hidden(f.resolve(origin.Path))) {
		err = errors.New(origin.Path + " is, or leads to, a file that may not be read")
	}
	f.note(err)
	return text, err == nil
}

// resolve follows the links in a path, looking at each folder only once.
func (f *finder) resolve(path string) string {
	resolved, known := f.resolved[path]
	if dir := filepath.Dir(path); !known && dir != path {
		if resolved = filepath.Join(f.resolve(dir), filepath.Base(path)); isLink(resolved) {
			resolved = paths.Resolve(resolved)
		}
		f.resolved[path] = resolved
	}
	return cmp.Or(resolved, path)
}

func isLink(path string) bool {
	e, err := walk.Lstat(path)
	return err == nil && e.Kind == walk.Symlink
}

func (f *finder) note(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		f.Problems = append(f.Problems, err.Error())
	}
}
