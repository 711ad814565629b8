//go:build unix

package sandbox

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// redirects are the variables that tell tools where else to find a folder or a file, by the end of its path.
var redirects = [...]struct{ suffix, variable string }{
	{"/.cache", "XDG_CACHE_HOME"},
	{"/.npm", "npm_config_cache"},
	{"/.gradle", "GRADLE_USER_HOME"},
	{"/.gitconfig", "GIT_CONFIG_GLOBAL"},
	{"/git/config", "GIT_CONFIG_GLOBAL"},
	{"/.npmrc", "npm_config_userconfig"},
	{"/pip.conf", "PIP_CONFIG_FILE"},
	{"/uv.toml", "UV_CONFIG_FILE"},
	{"/go/env", "GOENV"},
}

// redirect does the work of Replaced and Scratch where nothing can be mounted: it
// gives a policy with variables that point tools elsewhere. Folder is the sandbox's own.
func (p Policy) redirect(folder string) (Policy, error) {
	copies := filepath.Join(folder, "stand-ins")
	p.Visible, p.Writable = append(slices.Clone(p.Visible), copies), slices.Clone(p.Writable)
	p.Denied = slices.Clone(p.Denied)
	var variables []string
	targets := map[string]string{}
	for _, path := range slices.Concat(p.Visible, p.Writable) {
		targets[path] = path
	}
	for _, path := range slices.Sorted(maps.Keys(p.Replaced)) {
		file, err := keep(copies, p.Replaced[path])
		if err != nil {
			return p, err
		}
		targets[path] = file
		if original, err := os.ReadFile(path); err == nil && bytes.Equal(original, p.Replaced[path]) { // nothing in it is masked
			p.Visible = append(p.Visible, paths.Resolve(path))
			continue
		}
		p.Denied = append(p.Denied, paths.Resolve(path))
		if variable := variableFor(path); variable != "" {
			variables = append(variables, variable+"="+file)
		}
	}
	for _, dir := range p.Scratch {
		variable := variableFor(dir)
		if variable == "" || paths.WithinAny(dir, p.Writable) {
			continue
		}
		own, err := makeScratch(filepath.Join(folder, "scratch"), dir, targets)
		if err != nil {
			return p, err
		}
		p.Writable = append(p.Writable, own)
		variables = append(variables, variable+"="+own)
	}
	p.Variables = append(variables, p.Variables...) // the policy's own win
	return p, nil
}

func variableFor(path string) string {
	for _, r := range redirects {
		if strings.HasSuffix(path, r.suffix) {
			return r.variable
		}
	}
	return ""
}

// makeScratch makes a folder under parent that stands in for dir, with a link for each of the targets' paths in dir.
func makeScratch(parent, dir string, targets map[string]string) (string, error) {
	own := filepath.Join(parent, filepath.Base(dir))
	if err := os.MkdirAll(own, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(own) // commands write there, and their links must not lead lathe out of it
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	for _, path := range paths.Outermost(slices.Collect(maps.Keys(targets))) {
		name, inside := strings.CutPrefix(path, dir+"/")
		if !inside {
			continue
		}
		if target, _ := root.Readlink(name); target != targets[path] {
			// Without its link, a tool only starts with an empty cache.
			_ = root.MkdirAll(filepath.Dir(name), 0o700)
			_ = root.Remove(name)
			_ = root.Symlink(targets[path], name)
		}
	}
	return own, nil
}
