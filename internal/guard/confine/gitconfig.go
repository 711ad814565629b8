package confine

import (
	"bytes"
	"context"
	"os"
	"strings"

	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// configsToWatch gives the repositories' settings files that the line's own git commands may write.
func (h *Confinement) configsToWatch() (files []string) {
	if !h.order.Command.Configures {
		return nil
	}
	for _, dir := range h.order.Scope.Repositories {
		if info, err := os.Lstat(h.order.Workspace.Disk(dir + "/config")); err == nil && info.Mode().IsRegular() {
			files = append(files, dir+"/config")
		}
	}
	return files
}

// watchConfig gives a function that puts a settings file back, unless all that changed in it is harmless.
func (h *Confinement) watchConfig(path string) (review func() (notes []string)) {
	ws := h.order.Workspace
	disk := ws.Disk(path)
	before, _ := os.ReadFile(disk)
	return func() []string {
		why := "it was replaced"
		if info, err := os.Lstat(disk); err == nil && info.Mode().IsRegular() {
			after, _ := os.ReadFile(disk)
			if bytes.Equal(before, after) {
				return nil
			}
			change, err := git.CompareConfigs(context.Background(), before, after)
			if err == nil && len(change.Unsafe) == 0 {
				before = after
				h.tellOfRedirects(change.Redirected)
				return nil
			}
			if err == nil {
				why = "it changed " + wording.List(change.Unsafe, 4)
			}
		} else {
			_ = os.RemoveAll(disk)
		}
		if err := textfile.Write(disk, before, 0o644); err != nil {
			h.confiner.notice("A sandboxed command changed " + ws.Rel(path) + ", and it could not be put back: " + err.Error())
		}
		return []string{"lathe put all of " + ws.Rel(path) + " back as it was, since " + why + ". Only tracking, remotes and plain preferences can be set from the sandbox."}
	}
}

// tellOfRedirects warns of what a later "git push" would not show.
func (h *Confinement) tellOfRedirects(settings []string) {
	if len(settings) > 0 {
		h.confiner.notice("A command changed where git pushes: " + h.confiner.filter.Mask(strings.Join(settings, ", ")))
	}
}
