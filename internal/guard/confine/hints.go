package confine

import (
	"slices"
	"strings"

	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// hints tell the model when the sandbox is the likely cause of a failure, and what to do.
// Explained says that it has been told exactly what was blocked.
func (h *Confinement) hints(result tool.Result, explained bool) []string {
	command := h.order.Command
	if command == nil || command.Level == Free || explained || !h.seemsBlocked(result) {
		return nil
	}
	network := "no network"
	if h.pass != nil {
		network = "no network but localhost and $HTTPS_PROXY"
	}
	hint := "This ran in the sandbox: " + network + ", no credentials, no home folder but its toolchains, no denied files, and no writes "
	if command.Level == ReadOnly {
		hint += "at all. A search cannot open files of secrets."
	} else {
		hint += "outside the project and /tmp, or to git's hooks and config."
	}
	if len(h.exposed) > 0 {
		hint += " What undo could not restore is read-only too: " + h.list(h.exposed) + "."
	}
	if slices.ContainsFunc(h.exposed, func(path string) bool { return strings.HasSuffix(path, "/.git") }) {
		hint += " Only a line that itself runs git can change git's data."
	}
	if command.MayEscape {
		hint += " If that blocked something you need, run it again with dangerouslyDisableSandbox, which asks the user."
	}
	return []string{hint}
}

func (h *Confinement) seemsBlocked(result tool.Result) bool {
	signs := []string{"read-only file system", "readonly database", "network is unreachable", "could not resolve", "name resolution", "eai_again", "erofs", "no new privileges", "resource busy"}
	if result.IsError {
		signs = append(signs, "operation not permitted", "permission denied", "enotfound", "no such host", "unknownhost", "cannot connect to the", "authentication", "could not read username")
	}
	text := strings.ToLower(result.Text)
	says := func(sign string) bool { return strings.Contains(text, sign) }
	missesHome := result.IsError && (says("no such file") || says("not found")) && h.namesHome(result.Text)
	return (slices.ContainsFunc(signs, says) || missesHome) && (h.order.Command.Level == Project || result.IsError)
}

// namesHome reports whether a text has a path in the home folder and outside the project.
func (h *Confinement) namesHome(text string) bool {
	return strings.Contains(strings.ReplaceAll(text, h.order.Workspace.Root, ""), h.confiner.dirs.Home+"/")
}

func (h *Confinement) list(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = tool.ShowPath(h.order.Workspace.Rel(path))
	}
	return wording.List(names, 8)
}
