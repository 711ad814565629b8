package config

import (
	"os"
	"slices"
	"strings"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// definitions lists the commands, skills and agents that folder holds, and the plugins among its skills.
func definitions(folder string) (files, plugins []string) {
	for _, skills := range []string{".claude/skills", ".agents/skills"} {
		entries, _ := os.ReadDir(filepath.Join(folder, skills))
		for _, entry := range entries {
			dir := filepath.Join(folder, skills, entry.Name())
			if paths.Exists(filepath.Join(dir, plugin.ManifestFile)) {
				plugins = append(plugins, dir)
			} else {
				files = append(files, filepath.Join(dir, "SKILL.md"))
			}
		}
	}
	return append(files, markdownIn(filepath.Join(folder, ".claude/commands"), filepath.Join(folder, ".claude/agents"))...), plugins
}

// markdownIn lists the Markdown files at or below some paths.
func markdownIn(places ...string) (files []string) {
	var seen []os.FileInfo // links are followed, so a folder can come round again
	var walk func(path string)
	walk = func(path string) {
		if strings.EqualFold(filepath.Ext(path), ".md") {
			files = append(files, path)
			return
		}
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() || slices.ContainsFunc(seen, func(old os.FileInfo) bool { return os.SameFile(old, info) }) {
			return
		}
		seen = append(seen, info)
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			walk(filepath.Join(path, entry.Name()))
		}
	}
	for _, place := range places {
		walk(place)
	}
	return files
}

// activeParts names what can act in a command, skill or agent, and quotes it.
// It errs towards finding too much: that costs a question, never a grant.
func activeParts(text string) (powers []string, content string) {
	if !strings.Contains(text, "!") { // no commands, so the body need not be looked at
		if end := strings.Index(text, "\n---\n"); end >= 0 {
			text = text[:end]
		}
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 })
	var quoted []string
	if len(lines) > 0 && strings.HasPrefix(strings.TrimSpace(lines[0]), "---") {
		front := lines[1:]
		if end := slices.Index(front, "---"); end >= 0 {
			front = front[:end]
		}
		if !describes(front) {
			powers = []string{"front matter"}
			quoted = slices.Clone(front)
		}
	}
	commands, closer := len(quoted), ""
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		info := strings.TrimLeft(trimmed, "`~")
		switch fence := trimmed[:len(trimmed)-len(info)]; {
		case closer == "`" && strings.Contains(line, "`"), closer != "" && info == "" && strings.HasPrefix(fence, closer):
			closer = ""
		case closer != "":
		case len(fence) >= 3 && strings.HasPrefix(strings.TrimSpace(info), "!"):
			closer = fence
		case strings.HasPrefix(trimmed, "!`") || strings.Contains(line, " !`") || strings.Contains(line, "\t!`"):
			if strings.Count(line, "`")%2 == 1 {
				closer = "`"
			}
		default:
			continue
		}
		quoted = append(quoted, line)
	}
	if len(quoted) > commands {
		powers = append(powers, "inline commands")
	}
	return powers, strings.Join(quoted, "\n")
}

// describes reports whether front matter only describes or restricts. It reads
// lines, not YAML, so that whatever it does not recognise needs trust.
func describes(front []string) bool {
	inert := strings.Fields(`name description when_to_use argument-hint arguments license version author
		tags metadata compatibility color tools disallowedTools disallowed-tools disable-model-invocation
		user-invocable paths model effort maxTurns skills context agent`)
	powers := []string{"allowed-tools", "hooks", "mcpServers", "permissionMode", "shell"}
	for i, line := range front {
		key, _, _ := strings.Cut(line, ":")
		continued := i > 0 && (strings.ContainsAny(line[:1], " \t") || strings.HasPrefix(line, "- "))
		if slices.Contains(powers, strings.TrimSpace(key)) || !continued && !slices.Contains(inert, key) {
			return false
		}
	}
	return true
}
