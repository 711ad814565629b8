package codeindex

import (
	"context"
	_ "embed"
	"io/fs"
	"os"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/code"
)

//go:embed init.md
var initPrompt string

// buildFiles say how a project is built and checked, the most telling first.
const buildFiles = `README README.* CLAUDE.md Makefile justfile Taskfile.yml go.mod package.json pyproject.toml setup.cfg tox.ini Cargo.toml
	pom.xml build.gradle* CMakeLists.txt Gemfile composer.json mix.exs *.csproj CONTRIBUTING.md .gitlab-ci.yml .github/workflows/*.y*ml`

// initCommand asks the model for an AGENTS.md. The files go as mentions and the
// result is an ordinary edit, so the gate sees both and undo covers it.
func initCommand(project *code.Project, mayOutline func() bool) agent.Command {
	return agent.Command{
		Name: "init", Hint: "[wishes]", Description: "Write a first AGENTS.md for this project", Prompts: true, Replaceable: true,
		Run: func(ctx context.Context, wishes string) (agent.Response, error) {
			const mostFiles, mapTokens = 8, 1500
			root := os.DirFS(project.Root)
			parts := []string{strings.TrimSpace(initPrompt), "Save the notes as AGENTS.md."}
			if _, err := fs.Stat(root, "AGENTS.md"); err == nil {
				parts[1] = "@AGENTS.md exists, and is the user's work. Do not rewrite it: use Edit to add what is missing and to mend what is wrong, and say what you changed."
			}
			var mentions []string
			for pattern := range strings.FieldsSeq(buildFiles) {
				names, _ := fs.Glob(root, pattern) // every pattern is sound
				for _, name := range names[:min(len(names), 2, mostFiles-len(mentions))] {
					mentions = append(mentions, `@"`+name+`"`)
				}
			}
			if len(mentions) > 0 {
				parts = append(parts, "The build files and guides: "+strings.Join(mentions, " "))
			}
			if mayOutline() {
				// Without an outline, the model can still look for itself.
				if outline, err := project.Ask(ctx, code.Request{Op: code.Map, Tokens: mapTokens}); err == nil {
					parts = append(parts, "The index's outline of the project:\n"+outline.String())
				}
			}
			return agent.Response{Prompt: strings.TrimSpace(strings.Join(append(parts, wishes), "\n\n"))}, nil
		},
	}
}
