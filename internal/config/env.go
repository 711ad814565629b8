package config

import (
	"maps"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
)

// expandEnv reads the values of "env" as a shell would, so that "/opt/bin:$PATH" adds to the path.
// A name stands for its value in the layers below, or else in the shell.
func (c *Config) expandEnv() {
	const separator = string(filepath.ListSeparator)
	below := map[string]Scalar{}
	lookup := func(name string) (string, bool) {
		if value, set := below[name]; set {
			return string(value), true
		}
		return os.LookupEnv(name)
	}
	for _, layer := range slices.Backward(c.Layers) {
		for name, value := range layer.Settings.Env {
			parts := strings.Split(fillVariables(name, string(value), lookup), separator)
			for i := range parts {
				parts[i] = c.Dirs.ExpandHome(parts[i])
			}
			layer.Settings.Env[name] = Scalar(strings.Join(parts, separator))
		}
		maps.Copy(below, layer.Settings.Env)
	}
}

// fillVariables replaces $NAME and ${NAME} in the value of the variable own. Passwords hold dollar
// signs too, so only a name in capitals that is set counts, or the variable's own.
func fillVariables(own, text string, lookup func(string) (string, bool)) string {
	const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	pieces := strings.Split(text, "$")
	for i, piece := range pieces[1:] {
		rest := strings.TrimLeft(piece, nameCharacters)
		name := piece[:len(piece)-len(rest)]
		if inner, after, closed := strings.Cut(piece, "}"); closed && piece[0] == '{' {
			name, rest = inner[1:], after
		}
		value, set := lookup(name)
		if name == own || set && len(name) > 1 && name == strings.ToUpper(name) {
			pieces[i+1] = value + rest
		} else {
			pieces[i+1] = "$" + piece
		}
	}
	return strings.Join(pieces, "")
}

// ExpandHome replaces a ~ that starts a path.
func (d Dirs) ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return d.Home + path[1:]
	}
	return path
}
