package diagnostics

import (
	"context"
	"maps"

	"lathe/internal/lsp"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// mostFiles is the size of the largest project that is checked.
const mostFiles = 200_000

// disk is the state of a tree's files, by their paths in the project.
type disk struct {
	files map[string]walk.Info
	// installed holds the folders of packages, which are too large to follow file by file.
	installed map[string]walk.Info
}

func survey(ctx context.Context, ws *tool.Workspace) (disk, error) {
	d := disk{map[string]walk.Info{}, map[string]walk.Info{}}
	entries, err := walk.List(ctx, ws.Disk(ws.Root), walk.Options{Stat: true, Ignored: true, MaxFiles: mostFiles})
	for _, entry := range entries {
		path := ws.Abs(entry.Path)
		switch {
		case entry.Kind == walk.File:
			d.files[path] = entry.Info
		case entry.Kind == walk.Dir && derived.Folder(ws.Disk(path)) == derived.Installed:
			inPython, _ := filepath.Glob(filepath.Join(ws.Disk(path), "lib", "*", "site-packages"))
			for _, folder := range append(inPython, ws.Disk(path)) {
				found, _ := walk.Lstat(folder)
				d.installed[folder] = found.Info
			}
		}
	}
	return d, err
}

func (d disk) hasPackagesOf(earlier disk) bool { return maps.Equal(d.installed, earlier.installed) }

func (d disk) changesSince(earlier disk) map[string]lsp.Change {
	changes := map[string]lsp.Change{}
	for path, info := range d.files {
		if was, existed := earlier.files[path]; !existed {
			changes[path] = lsp.Created
		} else if was != info {
			changes[path] = lsp.Modified
		}
	}
	for path := range earlier.files {
		if _, exists := d.files[path]; !exists {
			changes[path] = lsp.Deleted
		}
	}
	return changes
}
