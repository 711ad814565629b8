package briefing

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// layout names what is at the top of the project, which is enough to tell its
// language and build tool without a call. Files of one kind are counted, not listed.
func layout(ws *tool.Workspace, hidden func(string) bool) string {
	folder, err := os.Open(ws.Disk(ws.Root))
	if err != nil {
		return ""
	}
	defer func() { _ = folder.Close() }()
	entries, _ := folder.ReadDir(2000)
	var names []string
	kinds := map[string][]string{}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.' || hidden(filepath.Join(ws.Root, name)):
		case entry.IsDir():
			names = append(names, name+"/")
		default:
			kinds[filepath.Ext(name)] = append(kinds[filepath.Ext(name)], name)
		}
	}
	for extension, files := range kinds {
		if len(files) > 5 && extension != "" {
			files = []string{fmt.Sprintf("*%s (%d)", extension, len(files))}
		}
		names = append(names, files...)
	}
	slices.Sort(names)
	if len(names) == 0 {
		return "It is empty so far."
	}
	return "Its top level holds: " + wording.List(names, 40)
}

func gitStatus(ctx context.Context, root string, env []string) string {
	switch out, err := git.Query(ctx, root, env, "status", "--short"); {
	case err != nil:
		return ""
	case out == "":
		return "When this conversation began, git status was clean."
	default:
		return "When this conversation began, git status showed:\n" + wording.Lines(strings.Split(strings.TrimRight(out, "\n"), "\n"), 20)
	}
}
