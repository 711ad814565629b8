package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// spaceResolver serves C# and Scala, where one file may open several namespaces, and an import is
// relative to those around it.
type spaceResolver struct {
	byName
	opened   map[*File][]string
	projects map[string][]string         // by folder: what its project imports into every file
	found    map[string]map[string][]Def // by name and namespace
}

func newSpaceResolver(base plain) *spaceResolver {
	return &spaceResolver{byName: byName{base}, opened: map[*File][]string{}, found: map[string]map[string][]Def{}}
}

// spaceOf returns the namespace in which a definition stands.
func spaceOf(d Def) (space string) {
	for _, imp := range d.File.Syntax().Imports {
		if imp.Kind == syntax.Namespace && imp.Line <= d.Symbol().Line {
			space = imp.Path
		}
	}
	return space
}

// spaces returns the namespaces whose names f sees without an import, the innermost first.
func (r *spaceResolver) spaces(f *File) []string {
	if r.opened[f] == nil {
		spaces := []string{""}
		for _, imp := range f.Syntax().Imports {
			for space := imp.Path; imp.Kind == syntax.Namespace && !slices.Contains(spaces, space); {
				spaces = append(spaces, space)
				if f.has(lang.OuterNamespaces) {
					space = space[:max(strings.LastIndexByte(space, '.'), 0)]
				}
			}
		}
		slices.SortStableFunc(spaces, func(a, b string) int { return len(b) - len(a) })
		r.opened[f] = spaces
	}
	return r.opened[f]
}

// bySpace returns the definitions of a name that stand directly in a namespace. Most names have none.
func (r *spaceResolver) bySpace(name string) map[string][]Def {
	spaces, ok := r.found[name]
	if !ok {
		spaces = map[string][]Def{}
		for _, d := range r.own(name) {
			if d.Symbol().Container == "" {
				spaces[spaceOf(d)] = append(spaces[spaceOf(d)], d)
			}
		}
		r.found[name] = spaces
	}
	return spaces
}

// closest picks among one namespace's definitions: of several projects that have one, f's nearest wins.
func closest(f *File, defs []Def) []Def {
	if len(defs) < 2 || slices.ContainsFunc(defs, isPartial) {
		return defs
	}
	return nearest(defs, f, defPath)
}

func isPartial(d Def) bool { return strings.Contains(d.Symbol().Signature, "partial ") }

func (r *spaceResolver) within(f *File, m meaning, name string) meaning {
	if spaces := r.bySpace(name); len(spaces) > 0 {
		// A name that was taken for a namespace may be relative to any of those around f.
		for _, outer := range r.spaces(f) {
			if defs := spaces[strings.Trim(outer+"."+m.space, ".")]; defs != nil {
				return meaning{defs: closest(f, defs)}
			}
		}
	}
	return meaning{space: strings.TrimPrefix(m.space+"."+name, ".")}
}

func (r *spaceResolver) global(f *File, name string) meaning {
	if spaces := r.bySpace(name); len(spaces) > 0 {
		for _, space := range slices.Concat(r.spaces(f), r.everywhere(f)) {
			if defs := spaces[space]; defs != nil {
				return meaning{defs: closest(f, defs)}
			}
		}
	}
	return meaning{space: name}
}

func (r *spaceResolver) resolve(f *File, imp *syntax.Import) (result imported) {
	if imp.Kind == syntax.Namespace {
		return imported{meaning: meaning{space: imp.Path}}
	}
	for i, part := range strings.Split(imp.Path, ".") {
		switch {
		case i > 0:
			result.meaning = r.member(f, result.meaning, part)
		case f.has(lang.OuterNamespaces):
			result.meaning = r.within(f, meaning{}, part)
		default: // Scala imports from objects and values too
			result.meaning = r.lookUp(f, part, imp.Scope)
			if !result.found() && result.space == "" {
				result.space = part
			}
		}
		if result.targets == nil {
			result.targets = filesOf(result.defs)
		}
	}
	result.outside = result.targets == nil
	return result
}

// everywhere returns the namespaces that f's project imports into all of its files.
func (r *spaceResolver) everywhere(f *File) []string {
	if r.projects == nil {
		r.projects = map[string][]string{}
		r.readProjects()
	}
	return r.projects[r.projectOf(f)]
}

func (r *spaceResolver) projectOf(f *File) string {
	for _, dir := range ancestors(f.dir) {
		if _, ok := r.projects[dir]; ok {
			return dir
		}
	}
	return "."
}

func (r *spaceResolver) readProjects() {
	_, paths := r.snap.All()
	for _, file := range paths {
		if strings.HasSuffix(file, ".csproj") {
			var spaces []string
			for _, rest := range strings.Split(r.read(file), `<Using Include="`)[1:] {
				space, _, _ := strings.Cut(rest, `"`)
				spaces = append(spaces, space)
			}
			r.projects[path.Dir(file)] = spaces
		}
	}
	for _, f := range r.loaded(r.snap.ImportingEverywhere()) {
		for _, imp := range f.parsed.Imports {
			if imp.Kind == syntax.Everywhere && imp.Alias == "" {
				r.projects[r.projectOf(f)] = append(r.projects[r.projectOf(f)], imp.Path)
			}
		}
	}
}

// scattered finds the members in the other parts of a partial type, and in the types that those inherit.
func (r *spaceResolver) scattered(d Def, name string) (defs []Def) {
	if !isPartial(d) {
		return nil
	}
	for _, part := range r.own(d.Symbol().Name) {
		if part == d || !isPartial(part) || part.Symbol().Container != d.Symbol().Container || spaceOf(part) != spaceOf(d) {
			continue
		}
		defs = append(defs, part.members(name)...)
		for _, base := range part.Symbol().Bases {
			if len(defs) == 0 && d.members(name) == nil {
				defs = r.once(step{part.File, name, part.Index}, func() meaning { return r.member(part.File, r.meaningOf(part.File, base), name) }).defs
			}
		}
	}
	return defs
}

// extension finds the methods whose first parameter is marked with `this`, or that stand in an
// extension, in the namespaces that f sees.
func (r *spaceResolver) extension(f *File, name string) meaning {
	return meaning{defs: slices.DeleteFunc(r.own(name), func(d Def) bool {
		s := d.Symbol()
		extends := strings.Contains(s.Signature, "(this ") || strings.Contains(s.Signature, "( this ") || receiver(d.File, s) != ""
		return !extends || !r.sees(f, spaceOf(d))
	})}
}

func (r *spaceResolver) sees(f *File, space string) bool {
	return slices.Contains(r.spaces(f), space) || slices.Contains(r.everywhere(f), space) ||
		slices.ContainsFunc(f.parsed.Imports, func(imp syntax.Import) bool {
			outer, ok := strings.CutSuffix("."+space, "."+imp.Path)
			return ok && slices.Contains(r.spaces(f), strings.TrimPrefix(outer, "."))
		})
}

func (r *spaceResolver) needs(f *File, name syntax.Name, m meaning) []*File {
	if !m.found() && name.Of == syntax.Bare && f.has(lang.AttributeSuffix) && len(r.defining(name.Text+"Attribute")) > 0 {
		m = r.lookUp(f, name.Text+"Attribute", name.Scope)
	}
	return r.byName.needs(f, name, m)
}
