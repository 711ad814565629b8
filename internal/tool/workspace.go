package tool

import (
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// Workspace is where one agent's tools work.
type Workspace struct {
	// Root is the project: absolute, with symbolic links resolved.
	Root string
	// Copy, if set, is the agent's private copy of Root. Paths keep their names
	// under Root, and their bytes live here.
	Copy string
	// Shared are the paths in Root, such as installed packages, that the Copy does without.
	Shared []string
	// Unmounted says that commands see the Copy at its own path, and Variables are those that they need there.
	Unmounted bool
	Variables []string
	// Home is the user's home folder.
	Home string
	// Spill is an owner-only folder for output too long for a result. It is
	// made on first use, and the model may read it.
	Spill string
	// Mask, if set, replaces the secrets in text.
	Mask func(text string) string
	// Secrets, if set, lets a masked file be edited.
	Secrets Secrets
	// Encodings is what the settings and the model have stated of the files that are not UTF-8.
	Encodings *textfile.Encodings

	saved savedFiles
}

// Secrets masks a file's text, and puts back what it masked.
type Secrets interface {
	Mask(text string) string
	// MaskIn gives the first mask in a text, or "".
	MaskIn(text string) string
	// Restore gives the edited text with the original's secrets for its masks, if each is where it stood.
	Restore(original, edited string) (string, error)
	// AddEnviron masks, from now on, those of some NAME=VALUE variables that are plainly credentials.
	AddEnviron(environ []string)
}

// Masked is for text that a tool is about to cut. Every result is masked
// later, but a part of a secret could not be recognised then.
func (w *Workspace) Masked(text string) string {
	if w.Mask == nil {
		return text
	}
	return w.Mask(text)
}

// Abs turns a path as the model wrote it into an absolute one.
func (w *Workspace) Abs(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(w.Home, path[1:])
	}
	if filepath.IsAbs(path) {
		return w.named(filepath.Clean(path))
	}
	return filepath.Join(w.Root, path)
}

// named gives the usual name of a path that a command printed.
func (w *Workspace) named(path string) string {
	if w.Unmounted && paths.Within(path, w.Copy) {
		return w.Root + path[len(w.Copy):]
	}
	return path
}

// Sibling gives another agent the same files, and a Spill of its own.
func (w *Workspace) Sibling(spill string) *Workspace {
	return &Workspace{
		Root: w.Root, Copy: w.Copy, Shared: w.Shared, Unmounted: w.Unmounted, Variables: w.Variables,
		Home: w.Home, Spill: filepath.Join(w.Spill, spill), Mask: w.Mask, Secrets: w.Secrets, Encodings: w.Encodings,
	}
}

// Rel is the short way to show path: relative when it is in the project.
func (w *Workspace) Rel(path string) string {
	if rel, err := filepath.Rel(w.Root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// Disk says where the bytes of an absolute path live.
func (w *Workspace) Disk(path string) string {
	if w.Copy == "" || !paths.Within(path, w.Root) {
		return path
	}
	if !w.shares(path) {
		return filepath.Join(w.Copy, w.Rel(path))
	}
	// A workspace link in node_modules leads back into the project, and so into the copy.
	for dir := path; !slices.Contains(w.Shared, dir); dir = filepath.Dir(dir) {
		if target, err := filepath.EvalSymlinks(dir); err == nil && paths.Within(target, w.Root) && !w.shares(target) {
			return filepath.Join(w.Copy, w.Rel(target), path[len(dir):])
		}
	}
	return path
}

// Holds reports whether a path is in the project, with no link on the way to it that could lead elsewhere.
func (w *Workspace) Holds(path string) bool {
	return paths.Within(path, w.Root) && paths.Resolve(w.Disk(path)) == filepath.Join(paths.Resolve(w.Disk(w.Root)), w.Rel(path))
}

func (w *Workspace) shares(path string) bool {
	return slices.ContainsFunc(w.Shared, func(dir string) bool { return paths.Within(path, dir) })
}
