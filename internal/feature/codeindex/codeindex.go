// Package codeindex gives agents the project's index: a tool, a hint with the
// first prompt, outlines of long files, a syntax check after edits, and /init.
package codeindex

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
	"lathe/internal/tool/file"
	"lathe/internal/tool/index"
	"lathe/internal/window"
)

// Patience is how long an agent waits for a cold index, if its question is about every file.
const Patience = 1200 * time.Millisecond

// Index is one session's view of the index. Its agents and its front end share it.
type Index struct {
	*code.Project
	hidden func(path string) bool
}

// Open reads nothing yet. Hidden says which of the project's files must stay out.
func Open(dirs config.Dirs, encodings *textfile.Encodings, hidden func(path string) bool) *Index {
	return &Index{code.Open(code.Options{Root: dirs.Root, Cache: dirs.Index(), Encodings: encodings, Hidden: hidden, Patience: Patience}), hidden}
}

// Feature equips an agent. One with a private copy of the project gets an index of that.
func (x *Index) Feature(a *agent.Agent) agent.Parts {
	var parts agent.Parts
	ws, project := a.Workspace(), x.Project
	if ws.Copy != "" {
		project = x.openCopy(ws)
		parts.Close = func(string) { project.Discard() }
	}
	codeTool := index.Tool(ws, project).With(tool.Traits{Needs: []string{"Read", "Grep"}})
	parts.Tools = []*tool.Tool{codeTool}
	if !a.IsMain() {
		return parts
	}
	parts.OnPrompt = func(ctx context.Context, _ *agent.Turn, input *conversation.Input) error {
		if len(a.Log.State().Said) == 0 && a.Offers(codeTool) {
			input.Attached = append(input.Attached, x.hint(ctx, input.Text)...)
		}
		return nil
	}
	if a.Session.Abilities().Dialogs && a.Offers(codeTool) && isProject(ws) {
		a.Background(x.warmSoon)
	}
	parts.Commands = agent.Offer(initCommand(project, func() bool { return a.Offers(codeTool) }))
	return parts
}

// isProject reports whether a folder is surely worth indexing. Any other is read only when something asks.
func isProject(ws *tool.Workspace) bool {
	repository, found := git.Find(ws.Root)
	return found && repository.Top != ws.Home && ws.Root != ws.Home
}

// warmSoon lets the first frame, and a prompt from the command line, go before any indexing.
func (x *Index) warmSoon(ctx context.Context) {
	select {
	case <-time.After(500 * time.Millisecond):
		x.Warm()
	case <-ctx.Done():
	}
}

// openCopy applies the project's rules to the same names in a copy.
func (x *Index) openCopy(ws *tool.Workspace) *code.Project {
	return code.Open(code.Options{
		Root: ws.Copy, Cache: filepath.Join(os.TempDir(), "lathe-index-"+rand.Text()), Encodings: x.Encodings, Patience: Patience,
		Hidden: func(path string) bool { return x.hidden(ws.Root + path[len(ws.Copy):]) },
	})
}

func (x *Index) hint(ctx context.Context, request string) []llm.Block {
	places := x.Hint(ctx, request)
	if places == "" {
		return nil
	}
	return []llm.Block{llm.Text(window.Reminder("The project's index matches this request at these places, which may or may not be the right ones:\n" + places))}
}

// Parse lets the file tools outline a long file, find a symbol, and say when an edit has broken a file's syntax.
func Parse(_ *tool.Workspace, files *file.Files) {
	files.Outline = code.Outline
	files.Definitions = definitions
	files.Check = checkSyntax
}

func checkSyntax(path string, before, after []byte) string {
	if problems := code.NewErrors(path, string(before), string(after)); problems != "" {
		return "The change was saved, but seems to have broken the file's syntax:\n" + problems
	}
	return ""
}
