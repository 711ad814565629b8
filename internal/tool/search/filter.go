package search

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// filter is Grep's choice of files, by its glob and type arguments.
type filter struct {
	include, exclude []string
	kind             string
	// prefix is the searched folder as seen from the project root, since globs
	// get written from either.
	prefix string
}

func newFilter(globs, kind, prefix string) (*filter, error) {
	f := &filter{prefix: prefix + "/"}
	depth := 0
	for _, glob := range strings.FieldsFunc(globs, func(r rune) bool {
		depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
		return depth == 0 && (r == ',' || r == ' ')
	}) {
		list := &f.include
		if rest, ok := strings.CutPrefix(glob, "!"); ok {
			glob = strings.TrimSuffix(rest, "/")
			list = &f.exclude
		}
		if err := checkGlob(glob); err != nil {
			return nil, err
		}
		*list = append(*list, glob)
	}
	if kind != "" {
		f.kind = namesOf(strings.ToLower(kind))
		if checkGlob(f.kind) != nil {
			return nil, fmt.Errorf("%q is not a file type; give a language or an extension", kind)
		}
	}
	return f, nil
}

func (f *filter) skips(e walk.Entry) bool {
	name := path.Base(e.Path)
	matches := func(glob string) bool {
		if !strings.Contains(glob, "/") {
			return paths.MatchGlob(glob, name)
		}
		rel := strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return paths.MatchGlob(rel, e.Path) || paths.MatchGlob(rel, f.prefix+e.Path)
	}
	switch {
	case slices.ContainsFunc(f.exclude, matches):
		return true
	case e.Kind == walk.Dir:
		return false
	case f.kind != "" && !matches(f.kind):
		return true
	default:
		return len(f.include) > 0 && !slices.ContainsFunc(f.include, matches)
	}
}

// namesOf gives the glob of a file type. Any type not listed is its own extension.
func namesOf(kind string) string {
	for _, row := range [...][2]string{
		{"c", "*.{c,h}"},
		{"cpp c++", "*.{cpp,cc,cxx,hpp,hh,hxx,h,inl}"},
		{"csharp", "*.cs"},
		{"css", "*.{css,scss}"},
		{"clojure", "*.{clj,cljc,cljs}"},
		{"cmake", "{CMakeLists.txt,*.cmake}"},
		{"docker dockerfile", "*[Dd]ockerfile*"},
		{"elixir", "*.{ex,exs,eex,heex}"},
		{"erlang", "*.{erl,hrl}"},
		{"golang", "*.go"},
		{"haskell", "*.{hs,lhs}"},
		{"html", "*.{html,htm}"},
		{"js javascript", "*.{js,jsx,mjs,cjs,vue}"},
		{"julia", "*.jl"},
		{"kotlin kt", "*.{kt,kts}"},
		{"make makefile", "{[Mm]akefile*,GNUmakefile,*.mk}"},
		{"md markdown", "*.{md,mdx,markdown}"},
		{"objc", "*.{m,mm,h}"},
		{"ocaml", "*.{ml,mli}"},
		{"perl", "*.{pl,pm,t}"},
		{"protobuf", "*.proto"},
		{"py python", "*.{py,pyi}"},
		{"r", "*.{r,R,Rmd}"},
		{"rb ruby", "{*.rb,*.rake,*.gemspec,Gemfile,Rakefile}"},
		{"rust", "*.rs"},
		{"sh shell bash", "*.{sh,bash,zsh}"},
		{"terraform tf", "*.{tf,tfvars}"},
		{"text", "*.txt"},
		{"ts typescript", "*.{ts,tsx,mts,cts}"},
		{"yaml yml", "*.{yaml,yml}"},
	} {
		if slices.Contains(strings.Fields(row[0]), kind) {
			return row[1]
		}
	}
	return "*." + strings.TrimPrefix(kind, ".")
}
