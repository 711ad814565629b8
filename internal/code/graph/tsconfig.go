package graph

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tailscale/hujson"
)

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

// manifest returns a folder's package.json, even an ignored one, or nil.
func (r *scriptResolver) manifest(dir string) *manifest {
	file := path.Join(dir, "package.json")
	m, ok := r.manifests[file]
	if !ok {
		m = (&manifest{})
		if r.decode(file, m) {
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
	dir := path.Dir(file)
	options := raw.CompilerOptions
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
