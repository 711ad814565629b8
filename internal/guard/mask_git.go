package guard

import (
	"strconv"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
)

// Files also come out of git's objects, where no sandbox hides them and where
// they may hold old values that are in no file on disk.

// learnBlobs learns from the output of a line such as "git show HEAD:.env".
func (g *Gate) learnBlobs(line *cmdline.Line, output string) {
	for _, c := range line.Commands {
		if git, ok := c.Git(); ok {
			for _, name := range git.Blobs() {
				g.secrets.Learn(g.policy.Load().inRepository(name)[0], output)
			}
		}
	}
}

// inRepository gives the paths that a name in git's arguments or output may mean.
func (p *policy) inRepository(name string, dirs ...string) (paths []string) {
	for _, dir := range append([]string{p.repository.Top, p.config.Dirs.Root}, dirs...) {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// screenDiffs withholds the hunks of denied files, and learns from those of secret ones.
func (g *Gate) screenDiffs(text string) string {
	const header = "diff --git "
	if !strings.Contains(text, header) {
		return text
	}
	var out strings.Builder
	for i, section := range strings.Split("\n"+text, "\n"+header) {
		if i == 0 {
			out.WriteString(section)
			continue
		}
		names, _, _ := strings.Cut(strings.ReplaceAll(section, `"`, ""), "\n")
		head, hunks, rest := splitDiff(section)
		for _, path := range g.diffed(names) {
			if r := g.policy.Load().rules.Read(rule.Deny, path); r != nil && hunks != "" {
				hunks = "\n[This file's content is withheld by " + r.String() + ".]"
				break
			} else if secret.Classify(path) >= secret.Maybe || secret.IsConfig(path) {
				g.secrets.Learn(path, strings.NewReplacer("\n+", "\n", "\n-", "\n").Replace(hunks))
			}
		}
		out.WriteString("\n" + header + head + hunks + rest)
	}
	return out.String()[1:]
}

// diffed gives the paths that the two names in a diff's header may mean. Git's settings
// can change the "a/" and "b/" in front of them, or leave those out.
func (g *Gate) diffed(names string) (paths []string) {
	for i := range len(names) {
		if names[i] != ' ' {
			continue
		}
		for _, name := range []string{names[:i], names[i+1:]} {
			if plain, err := strconv.Unquote(`"` + name + `"`); err == nil { // git writes é as \303\251
				name = plain
			}
			paths = append(paths, g.policy.Load().inRepository(name)...)
			if len(name) > 2 && name[1] == '/' {
				paths = append(paths, g.policy.Load().inRepository(name[2:])...)
			}
		}
		if len(paths) > 100 { // no real header has so many spaces
			break
		}
	}
	return paths
}

// splitDiff parts one file's diff at its first hunk, and where the last one ends.
func splitDiff(section string) (head, hunks, rest string) {
	start := strings.Index(section, "\n@@")
	if start < 0 {
		return section, "", ""
	}
	end := start
	for line := range strings.SplitSeq(section[start+1:], "\n") {
		if line == "" || !strings.ContainsAny(line[:1], `+- @\`) {
			break
		}
		end += 1 + len(line)
	}
	return section[:start], section[start:end], section[end:]
}
