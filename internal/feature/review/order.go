package review

import (
	"lathe/internal/sys/derived"
	"lathe/internal/tool"
)

// editedFirst puts the files that a build or an install made after the others, which they would bury.
func editedFirst[File any](ws *tool.Workspace, files []File, pathOf func(File) string) []File {
	tree := derived.NewTree(ws.Root, ws.Disk)
	var edited, made []File
	for _, f := range files {
		if tree.Made(pathOf(f)) {
			made = append(made, f)
		} else {
			edited = append(edited, f)
		}
	}
	return append(edited, made...)
}
