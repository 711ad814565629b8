package instructions

import (
	"fmt"
	"strings"

	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Only the start of a memory file is loaded; the model can read the rest.
const (
	memoryLines = 200
	memoryBytes = 25_000
)

// MemoryFile is where the agent keeps notes about this project.
func MemoryFile(dirs config.Dirs) string {
	return filepath.Join(dirs.Project(), "memory", "MEMORY.md")
}

// Memory tells the model where its notes are and what they say, along with any
// that Claude Code has kept. It is empty if the user has turned memory off.
func Memory(cfg *config.Config) string {
	enabled := true
	_, _ = cfg.Get("autoMemoryEnabled", &enabled)
	if !enabled {
		return ""
	}
	own := MemoryFile(cfg.Dirs)
	text := fmt.Sprintf("Your memory of this project is %s. Add a short line there for a convention, decision or correction that later conversations will need.", own)
	if notes := start(own); notes != "" {
		text += " It says:\n" + notes
	}
	top := cfg.Dirs.Top()
	notes := start(filepath.Join(cfg.Dirs.ClaudeProject(top), "memory", "MEMORY.md"))
	if notes != "" && !conversation.ClaudeProjectIsAnothers(cfg.Dirs, top) {
		text += "\n\nOlder notes, which you cannot change:\n" + notes
	}
	return text
}

func start(path string) string {
	text, _ := textfile.ReadText(path) // most projects have no memory yet
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	lines := strings.SplitAfterN(text, "\n", memoryLines+1)
	if head := textfile.Head(strings.Join(lines[:min(len(lines), memoryLines)], ""), memoryBytes); head != text {
		return head + "\n[The file goes on. Read the rest, and shorten it.]"
	}
	return text
}
