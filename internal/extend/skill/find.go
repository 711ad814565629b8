package skill

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/parallel"
	"lathe/internal/sys/paths"
)

//go:embed builtin
var builtin embed.FS

// Library is all the definitions that were found. Of two with one name, it has the one that wins.
type Library struct {
	Skills []*Skill
	Agents []*Agent
	Styles []*Style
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
	// A plugin's own text seldom spells out the plugin's name.
	if i := slices.IndexFunc(l.Agents, func(a *Agent) bool { return strings.EqualFold(a.unqualified(a.Name), name) }); i >= 0 {
		return l.Agents[i]
	}
	return nil
}

type finder struct {
	Library
	cfg    *config.Config
	hidden func(path string) bool
	links  paths.Resolver
	// whole reads all of a plugin's files, where otherwise their heads will do.
	whole bool
}

func newFinder(cfg *config.Config, hidden func(path string) bool) *finder {
	return &finder{cfg: cfg, hidden: hidden}
}

// Find reads the sources. Given are the agents from the command line, and
// hidden says which of the project's files must not be read.
func Find(cfg *config.Config, given []*Agent, hidden func(path string) bool) *Library {
	sources := cfg.Sources()
	// Every start waits for this, so the plugins are read side by side.
	plugins := sources.In(config.ScopePlugin)
	added := make([]*finder, len(plugins))
	parallel.Each(len(plugins), func(i int) { added[i] = readPlugin(cfg, plugins[i].Plugin, false) })
	f := newFinder(cfg, hidden)
	f.skillsIn(sources.In(config.ScopeManaged, config.ScopeUser, config.ScopeClaude, config.ScopeProject))
	f.agentsIn(sources.In(config.ScopeManaged))
	f.Agents = append(f.Agents, given...)
	f.agentsIn(sources.In(config.ScopeProject, config.ScopeUser, config.ScopeClaude))
	f.builtIn()
	f.stylesIn(sources.In(config.ScopeManaged, config.ScopeProject, config.ScopeUser, config.ScopeClaude))
	f.builtInStyles()
	for _, more := range added {
		f.Skills = append(f.Skills, more.Skills...)
		f.Agents = append(f.Agents, more.Agents...)
		f.Styles = append(f.Styles, more.Styles...)
		f.Problems = append(f.Problems, more.Problems...)
	}
	f.Skills = firstOfEach(f.Skills, func(s *Skill) string { return s.Name })
	f.Agents = firstOfEach(f.Agents, func(a *Agent) string { return strings.ToLower(a.Name) })
	f.Styles = firstOfEach(f.Styles, func(s *Style) string { return strings.ToLower(s.Name) })
	return &f.Library
}

// FindIn reads one plugin by itself.
func FindIn(cfg *config.Config, p *plugin.Plugin) *Library {
	f := readPlugin(cfg, p, true)
	f.Skills = firstOfEach(f.Skills, func(s *Skill) string { return s.Name })
	return &f.Library
}

func readPlugin(cfg *config.Config, p *plugin.Plugin, whole bool) *finder {
	f := newFinder(cfg, nil)
	source := []config.Source{config.SourceOf(p, "")}
	f.whole = whole
	f.links.NoteResolved(p.Root)
	f.skillsIn(source)
	f.agentsIn(source)
	f.stylesIn(source)
	return f
}

func firstOfEach[T any](all []T, name func(T) string) []T {
	taken := map[string]bool{}
	return slices.DeleteFunc(all, func(one T) bool {
		repeated := taken[name(one)]
		taken[name(one)] = true
		return repeated
	})
}

func originIn(source config.Source, path string) Origin {
	return Origin{Path: path, InProject: source.Scope.InProject(), Plugin: source.Plugin}
}

// skillsIn adds the skills of some sources, and then their commands.
func (f *finder) skillsIn(sources []config.Source) {
	for _, source := range sources {
		for _, dir := range source.Skills {
			f.skillsBelow(source, dir)
		}
	}
	for _, source := range sources {
		f.eachFile(source, source.Commands, func(origin Origin, name, text string) {
			f.addSkill(&Skill{Origin: origin, Name: name}, text)
		})
	}
}

// skillsBelow takes a folder of skills. A plugin may also name one skill's own folder.
func (f *finder) skillsBelow(source config.Source, dir string) {
	entries := f.list(dir)
	if source.Plugin != nil && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skillFile }) {
		f.skillAt(source, dir)
		return
	}
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if source.Plugin != nil || !paths.Exists(filepath.Join(folder, plugin.ManifestFile)) {
			f.skillAt(source, folder)
		}
	}
}

func (f *finder) skillAt(source config.Source, folder string) {
	origin := originIn(source, filepath.Join(folder, skillFile))
	name := filepath.Base(folder)
	if source.Plugin != nil && folder == source.Plugin.Root { // which is named for its version
		name = source.Plugin.Name
	}
	if text, ok := f.read(origin); ok {
		f.addSkill(&Skill{Origin: origin, Name: name}, text)
	} else if _, err := os.Stat(folder); err != nil {
		f.Problems = append(f.Problems, folder+" is a link that leads nowhere")
	}
}

func (f *finder) addSkill(s *Skill, text string) {
	s.Name = strings.Join(strings.Fields(s.Name), "-")
	s.describe(text)
	f.Skills = append(f.Skills, s)
}

func (f *finder) agentsIn(sources []config.Source) {
	for _, source := range sources {
		f.eachFile(source, source.Agents, func(origin Origin, name, text string) {
			if a, err := parseAgent(origin, name, text, origin.trusts(f.cfg, text)); err != nil {
				f.Problems = append(f.Problems, err.Error())
			} else if a != nil {
				f.Agents = append(f.Agents, a)
			}
		})
	}
}

func (f *finder) builtIn() {
	origin := Origin{Path: BuiltIn}
	entries, _ := builtin.ReadDir("builtin")
	for _, entry := range entries {
		data, _ := builtin.ReadFile("builtin/" + entry.Name())
		if name, isCommand := strings.CutSuffix(entry.Name(), ".command.md"); isCommand {
			f.addSkill(&Skill{Origin: origin, Name: name, text: string(data)}, string(data))
		} else if a, err := parseAgent(origin, "", string(data), true); err == nil {
			f.Agents = append(f.Agents, a)
		}
	}
}

// eachFile visits the Markdown files at or below some places. A file's name is its path there, with colons.
func (f *finder) eachFile(source config.Source, places []string, visit func(origin Origin, name, text string)) {
	var seen []os.FileInfo // links are followed, so a folder can come round again
	var descend func(path, name string)
	descend = func(path, name string) {
		if extension := filepath.Ext(path); strings.EqualFold(extension, ".md") {
			origin := originIn(source, path)
			if text, ok := f.read(origin); ok {
				visit(origin, strings.TrimSuffix(cmp.Or(name, filepath.Base(path)), extension), text)
			}
			return
		}
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() || slices.ContainsFunc(seen, func(old os.FileInfo) bool { return os.SameFile(old, info) }) {
			return
		}
		seen = append(seen, info)
		for _, entry := range f.list(path) {
			descend(filepath.Join(path, entry.Name()), strings.TrimPrefix(name+":"+entry.Name(), ":"))
		}
	}
	for _, place := range places {
		descend(place, "")
	}
}

func (f *finder) list(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	f.note(err)
	for _, entry := range entries {
		f.links.NoteEntry(dir, entry)
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name()[0] == '.' })
}

func (f *finder) read(origin Origin) (text string, ok bool) {
	if p := origin.Plugin; p != nil && !f.whole && paths.Within(f.links.Resolve(filepath.Dir(origin.Path)), p.Bounds) {
		if head, ok := readHead(origin.Path); ok {
			return head, true
		}
	}
	text, err := origin.read(f.cfg)
	if err == nil && origin.InProject && (f.hidden(origin.Path) || f.links.Resolve(origin.Path) != origin.Path && f.hidden(f.links.Resolve(origin.Path))) {
		err = errors.New(origin.Path + " is, or leads to, a file that may not be read")
	}
	if err == nil && origin.Plugin != nil && !paths.Within(f.links.Resolve(origin.Path), origin.Plugin.Bounds) {
		err = errors.New(origin.Path + " is a link out of its plugin, and was left out")
	}
	f.note(err)
	return text, err == nil
}

func (f *finder) note(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		f.Problems = append(f.Problems, err.Error())
	}
}
