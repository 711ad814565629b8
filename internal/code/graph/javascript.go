package graph

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// scriptResolver follows TypeScript's rules, which cover those of Node and the bundlers.
type scriptResolver struct {
	plain
	configs    map[string]*tsconfig // by folder
	workspaces map[string][]string  // package name to its package.json files
	manifests  map[string]*manifest
	aliases    map[string][]alias // by folder
	binaries   map[string]bool
}

// tsconfig has its folders relative to the project.
type tsconfig struct {
	baseURL, pathsDir string
	paths             map[string]any
	rootDirs          []string
}

type manifest struct {
	Name, Source, Types, Module, Main string
	Exports                           any
	Imports                           map[string]any

	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]any
}

func (m *manifest) dependsOn(name string) bool {
	return cmp.Or(m.Dependencies[name] != nil, m.DevDependencies[name] != nil, m.PeerDependencies[name] != nil, m.OptionalDependencies[name] != nil)
}

func newScriptResolver(base plain) *scriptResolver {
	r := &scriptResolver{plain: base, aliases: map[string][]alias{}, configs: map[string]*tsconfig{}, workspaces: map[string][]string{}, manifests: map[string]*manifest{}}
	for _, file := range r.called("package.json") {
		r.manifest(path.Dir(file))
	}
	return r
}

// manifest returns a folder's package.json, even an ignored one, or nil.
func (r *scriptResolver) manifest(dir string) *manifest {
	file := path.Join(dir, "package.json")
	m, ok := r.manifests[file]
	if !ok {
		if m = (&manifest{}); r.decode(file, m) {
			r.workspaces[m.Name] = append(r.workspaces[m.Name], file)
		} else {
			m = nil
		}
		r.manifests[file] = m
	}
	return m
}

// decode reads JSON that may hold comments. What is missing or broken leaves value as it was.
func (r *scriptResolver) decode(file string, value any) bool {
	data, err := hujson.Standardize([]byte(r.read(file) + "\n"))
	if err == nil {
		_ = json.Unmarshal(data, value)
	}
	return err == nil
}

func (r *scriptResolver) config(dir string) *tsconfig {
	c := r.configs[dir]
	if c == nil {
		c = &tsconfig{}
		if !r.load(dir+"/tsconfig.json", c, 0) && !r.load(dir+"/jsconfig.json", c, 0) && dir != "." {
			c = r.config(path.Dir(dir))
		}
		r.configs[dir] = c
	}
	return c
}

func (r *scriptResolver) load(file string, c *tsconfig, depth int) bool {
	var raw struct {
		Extends         any
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL  *string
			Paths    map[string]any
			RootDirs []string
		}
	}
	if depth > 8 || !r.decode(file, &raw) {
		return false
	}
	dir, options := path.Dir(file), raw.CompilerOptions
	for _, parent := range leaves(raw.Extends) {
		places := []string{path.Join(dir, parent)}
		if !strings.HasPrefix(parent, ".") {
			name, rest := splitPackage(parent)
			for _, manifest := range r.workspaces[name] {
				places = append(places, path.Join(path.Dir(manifest), rest))
			}
			for _, above := range ancestors(dir) {
				places = append(places, path.Join(above, "node_modules", parent))
			}
		}
		for _, p := range places {
			if r.load(p, c, depth+1) || r.load(p+".json", c, depth+1) || r.load(p+"/tsconfig.json", c, depth+1) {
				break
			}
		}
	}
	if options.BaseURL != nil {
		c.baseURL = path.Join(dir, *options.BaseURL)
	}
	if options.Paths != nil {
		c.paths, c.pathsDir = options.Paths, dir
	}
	for _, root := range options.RootDirs {
		c.rootDirs = append(c.rootDirs, path.Join(dir, root))
	}
	// A file that only lists projects leaves the options to them.
	for _, reference := range raw.References {
		if c.paths == nil && depth == 0 && strings.HasSuffix(reference.Path, ".json") {
			r.load(path.Join(dir, reference.Path), c, depth+1)
		}
	}
	return true
}

func (r *scriptResolver) resolve(f *File, imp *syntax.Import) imported {
	if imp.Path == "" { // `export {a as b}`
		return imported{meaning: r.offered(f, imp.Name, syntax.Top)}
	}
	file := r.find(f, imp)
	if file == nil {
		return imported{meaning: meaning{outside: r.isForeign(f, imp.Path)}}
	}
	result := imported{meaning: meaning{modules: one(file)}, targets: one(file)}
	if imp.Name == "" && imp.Alias != "" && !strings.Contains(imp.Statement, "*") { // require gives module.exports
		result.defs = r.offered(file, "default", syntax.Top).defs
	} else if imp.Name != "" && imp.Name != syntax.Wildcard {
		result.meaning = r.offered(file, imp.Name, syntax.Top)
	}
	return result
}

// global finds the component that a tag names with no import, as it may be registered for all files.
func (r *scriptResolver) global(f *File, name string) meaning {
	if !f.has(lang.Component) || !unicode.IsUpper(rune(name[0])) {
		return meaning{}
	}
	defs := slices.DeleteFunc(r.own(name), func(d Def) bool { return d.File.language != f.language || !r.isDefault(d) })
	return meaning{defs: nearest(defs, f, defPath)}
}

func (r *scriptResolver) needs(f *File, name syntax.Name, m meaning) []*File {
	isTag := func(u syntax.Use) bool { return u.Call && f.parsed.Names[u.Name] == name }
	if m.via != nil || name.Of != syntax.Bare || !m.found() || !slices.ContainsFunc(f.parsed.Uses, isTag) {
		return nil
	}
	return filesOf(m.defs)
}

func (r *scriptResolver) find(f *File, imp *syntax.Import) *File {
	spec, _, _ := strings.Cut(imp.Path, "?")
	c := r.config(f.dir)
	if strings.HasPrefix(spec+"/", "./") || strings.HasPrefix(spec+"/", "../") || imp.Kind == syntax.ByPath {
		target := path.Join(f.dir, spec)
		if strings.HasSuffix(spec, "/") || strings.HasSuffix(spec, ".") {
			target += "/"
		}
		places := []string{target}
		for _, root := range c.rootDirs {
			if rest, ok := strings.CutPrefix(target, root+"/"); ok {
				places = append(places, joinAll(c.rootDirs, rest)...)
			}
		}
		return r.first(f, ".", places)
	}
	if file := r.first(f, cmp.Or(c.baseURL, c.pathsDir), match(c.paths, spec)); file != nil {
		return file
	}
	if file := r.first(f, ".", r.aliased(f.dir, spec)); file != nil {
		return file
	}
	if c.baseURL != "" {
		if file := r.first(f, c.baseURL, []string{spec}); file != nil {
			return file
		}
	}
	for _, dir := range ancestors(f.dir) { // a package may also import itself by name
		if m := r.manifest(dir); m != nil && strings.HasPrefix(spec, "#") {
			return r.first(f, dir, withSources(match(m.Imports, spec)))
		}
	}
	name, rest := splitPackage(spec)
	for _, file := range nearest(r.workspaces[name], f, itself) {
		m := r.manifests[file]
		exports, _ := m.Exports.(map[string]any)
		places := match(exports, strings.TrimSuffix("./"+rest, "/"))
		if places == nil && rest == "" {
			places = append(leaves(m.Exports), m.Source, m.Types, m.Module, m.Main)
		}
		if found := r.first(f, path.Dir(file), append(withSources(places), cmp.Or(rest, "index"), "src/"+rest)); found != nil {
			return found
		}
	}
	return nil
}

func joinAll(dirs []string, rest string) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, path.Join(dir, rest))
	}
	return paths
}

func splitPackage(spec string) (name, rest string) {
	name, rest, _ = strings.Cut(spec, "/")
	if strings.HasPrefix(name, "@") {
		scoped, below, _ := strings.Cut(rest, "/")
		return name + "/" + scoped, below
	}
	return name, rest
}

// withSources adds where each built file would have come from, as built files are seldom indexed.
func withSources(places []string) []string {
	for _, p := range places {
		for rest, more := path.Clean(p), true; more; {
			if _, rest, more = strings.Cut(rest, "/"); more {
				stem, _, _ := strings.Cut(rest, ".")
				places = append(places, "src/"+stem)
			}
		}
	}
	return places
}

// match applies the pattern of a `paths`, `exports` or `imports` map that fits spec best.
func match(patterns map[string]any, spec string) (places []string) {
	if exact, ok := patterns[spec]; ok {
		return leaves(exact)
	}
	longest := -1
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		if rest, ok := strings.CutPrefix(spec, prefix); wild && ok && strings.HasSuffix(rest, suffix) && len(prefix) > longest {
			longest, places = len(prefix), nil
			for _, target := range leaves(patterns[pattern]) {
				places = append(places, strings.ReplaceAll(target, "*", strings.TrimSuffix(rest, suffix)))
			}
		}
	}
	return places
}

// leaves flattens a string, a list or a map of conditions.
func leaves(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, leaves(item)...)
		}
	case map[string]any:
		for _, condition := range slices.Sorted(maps.Keys(value)) {
			if !strings.HasPrefix(condition, ".") {
				all = append(all, leaves(value[condition])...)
			}
		}
	}
	return all
}

// first tries each place as a file, with an extension, and as a folder.
func (r *scriptResolver) first(f *File, dir string, places []string) *File {
	extensions := []string{".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".vue", ".svelte"}
	typed := strings.Contains(path.Ext(f.Path), "ts")
	if !typed {
		extensions = slices.Concat(extensions[3:], extensions[:3])
	}
	for _, place := range places {
		if place == "" {
			continue
		}
		p := path.Join(dir, place)
		var tries []string
		if !typed {
			tries = append(tries, p)
		}
		switch ext := path.Ext(p); ext {
		case ".js", ".jsx", ".mjs", ".cjs": // stands for its source
			stem, ts := strings.TrimSuffix(p, ext), strings.Replace(ext, "j", "t", 1)
			tries = append(tries, stem+ts, stem+ts+"x", stem+".d"+ts)
		}
		tries = append(tries, p)
		for _, stem := range []string{p, p + "/index"} {
			for _, ext := range extensions {
				if stem != p || !strings.HasSuffix(place, "/") {
					tries = append(tries, stem+ext)
				}
			}
		}
		if m := r.manifests[path.Join(p, "package.json")]; m != nil {
			tries = append(tries, path.Join(p, m.Types), path.Join(p, m.Main))
		}
		if file := r.at(tries...); file != nil {
			return file
		}
	}
	return nil
}
