package review

import (
	"slices"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// mostLookedUp bounds the files for which the ignore rules are read.
const mostLookedUp = 300

// editedFirst puts ignored files after the project's own, which they would bury, and last those that a build or an install surely made.
func editedFirst[File any](ws *tool.Workspace, files []File, pathOf func(File) string) []File {
	if len(files) < 2 {
		return files
	}
	tree := derived.NewTree(ws.Root, ws.Disk)
	var edited, ignored, made []File
	for _, f := range files {
		switch path := pathOf(f); {
		case tree.Made(path):
			made = append(made, f)
		case len(edited)+len(ignored) < mostLookedUp && walk.IsIgnored(ws.Root, path, false):
			ignored = append(ignored, f)
		default:
			edited = append(edited, f)
		}
	}
	return slices.Concat(edited, ignored, made)
}
