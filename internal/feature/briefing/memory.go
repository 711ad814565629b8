package briefing

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/window/instructions"
)

func (g *guidance) memoryCommand(ctx context.Context, args string) (agent.Response, error) {
	verb, path, _ := strings.Cut(args, " ")
	switch verb {
	case "":
		return agent.Response{Markdown: g.describe()}, nil
	case "edit":
		return agent.Response{}, g.edit(ctx)
	case "allow":
		return g.approveImport(g.agent.Workspace().Abs(strings.TrimSpace(path)))
	default:
		return agent.Response{}, fmt.Errorf("/memory takes edit or allow FILE, not %q", verb)
	}
}

func (g *guidance) memoryFile() string {
	return instructions.MemoryFile(g.agent.Settings.Config().Dirs)
}

func (g *guidance) describe() string {
	var rows [][]string
	for _, file := range g.set.Files() {
		rows = append(rows, []string{"`" + g.agent.Workspace().Rel(file.Path) + "`", file.Scope, wording.Grouped(file.Tokens)})
	}
	files := "No instruction files are loaded; /init writes one."
	if len(rows) > 0 {
		files = wording.Table([]string{"Instructions", "Apply", "Tokens:"}, rows)
	}
	notes, _ := textfile.ReadText(g.memoryFile())
	if strings.TrimSpace(notes) == "" {
		notes = "It is empty."
	}
	return fmt.Sprintf("%s\n\nMemory is in `%s`; `/memory edit` opens it.\n\n%s", files, g.memoryFile(), strings.TrimSpace(notes))
}

func (g *guidance) edit(ctx context.Context) error {
	choice := protocol.Choice{Title: "Edit which file?", Options: []protocol.Option{{Value: g.memoryFile(), Label: "The agent's memory of this project"}}}
	for _, file := range g.set.Files() {
		choice.Options = append(choice.Options, protocol.Option{Value: file.Path, Label: g.agent.Workspace().Rel(file.Path), Detail: file.Scope})
	}
	picked, err := g.agent.Choose(ctx, choice)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(picked), 0o700); err != nil {
		return err
	}
	_, err = g.agent.Session.Ask(ctx, protocol.Asked{Edit: picked})
	return err
}

func (g *guidance) approveImport(path string) (agent.Response, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return agent.Response{}, err
	}
	err = config.Update(g.agent.Settings.Config().Dirs.SavedSettings(), func(settings map[string]json.RawMessage) error {
		var paths []string
		_ = json.Unmarshal(settings[instructions.Approved], &paths) // absent at first
		paths = append(paths, path)
		slices.Sort(paths)
		settings[instructions.Approved] = llm.JSON(slices.Compact(paths))
		return nil
	})
	if err != nil {
		return agent.Response{}, err
	}
	return agent.Response{Markdown: "This project's instructions may now import `" + path + "`."}, nil
}
