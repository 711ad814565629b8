package graph

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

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

func newScriptResolver(base plain) *scriptResolver {
	r := &scriptResolver{plain: base, aliases: map[string][]alias{}, configs: map[string]*tsconfig{}, workspaces: map[string][]string{}, manifests: map[string]*manifest{}}
	for _, file := range r.called("package.json") {
		r.manifest(path.Dir(file))
	}
	return r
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

// nodeModules are the modules that Node has built in.
const nodeModules = " assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs" +
	" http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers" +
	" tls tty url util v8 vm wasi worker_threads zlib "

// isForeign reports whether an import that names no indexed file surely names none of the project's
// source. Any other may be an alias that is set up in a way that was not understood.
func (r *scriptResolver) isForeign(f *File, spec string) bool {
	spec, _, _ = strings.Cut(spec, "?")
	name, _ := splitPackage(spec)
	if strings.Contains(name, ":") || name == "$app" || name == "$env" || strings.Contains(nodeModules, " "+name+" ") || r.isBinary(path.Base(spec)) {
		return true
	}
	if len(r.workspaces[name]) > 0 {
		return false
	}
	return slices.ContainsFunc(ancestors(f.dir), func(dir string) bool {
		m := r.manifest(dir)
		return m != nil && (m.dependsOn(name) || m.dependsOn("@types/"+name))
	})
}

// isBinary reports whether a file of this name is an image or the like, which has no node.
func (r *scriptResolver) isBinary(base string) bool {
	if r.binaries == nil {
		r.binaries = map[string]bool{}
		for _, id := range r.snap.Unsearchable() {
			r.binaries[path.Base(r.snap.Path(id))] = true
		}
	}
	return r.binaries[base]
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
	if imp.Kind == syntax.ByPattern {
		return nil
	}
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
			_, rest, more = strings.Cut(rest, "/")
			if more {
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
			stem := strings.TrimSuffix(p, ext)
			ts := strings.Replace(ext, "j", "t", 1)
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
