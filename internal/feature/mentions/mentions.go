// Package mentions attaches what a message names with an @.
package mentions

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/tool"
	"lathe/internal/window"
	"lathe/internal/window/instructions"
)

// most bounds the files that one message attaches.
const most = 20

// Reader reads what is mentioned. It does so by calls, so a file that the agent may not read is refused here too.
type Reader struct {
	// Elsewhere gives the call that reads a mention which is no file, or no tool's name if there is none.
	Elsewhere func(mention string) (toolName string, args any)
}

// Feature attaches to the user's messages.
func (r Reader) Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	return agent.Parts{OnPrompt: func(ctx context.Context, t *agent.Turn, input *conversation.Input) error {
		input.Attached = append(input.Attached, r.Read(ctx, t, input.Text)...)
		return nil
	}}
}

// Read gives the blocks for all that text mentions.
func (r Reader) Read(ctx context.Context, t *agent.Turn, text string) (blocks []llm.Block) {
	attached := 0
	for _, mention := range instructions.Mentions(unquoted(text)) {
		toolName, args := r.callFor(t.Workspace(), mention)
		if t.Tool(toolName) == nil {
			continue
		}
		if attached == most {
			t.Warn(fmt.Sprintf("Only the first %d mentioned files are attached.", most))
			break
		}
		attached++
		result := t.Call(ctx, toolName, args)
		if result.IsError {
			t.Warn(fmt.Sprintf("@%s was not attached: %s", mention, result.Text))
		}
		blocks = append(blocks, llm.Text(window.Reminder("The user mentions "+mention+". Reading it gives:\n"+result.Text)))
		blocks = append(blocks, result.Media...)
	}
	return blocks
}

// unquoted turns "@a.ts" and '@my notes.md' into the form in which the quotes follow the @.
func unquoted(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return quotedMention().ReplaceAllStringFunc(text, func(match string) string {
		before, inside, _ := strings.Cut(match, "@")
		_, quote := utf8.DecodeLastRuneInString(before)
		_, closing := utf8.DecodeLastRuneInString(inside)
		inside = inside[:len(inside)-closing]
		// The quotes may hold a name with spaces, or a sentence that starts with a mention.
		return before[:len(before)-quote] + `@"` + inside + `" @` + inside + " "
	})
}

var quotedMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|\W)["'“‘]@[^"'”’\n` + "`" + `]+["'”’]`)
})

func (r Reader) callFor(ws *tool.Workspace, mention string) (toolName string, args any) {
	exists := func(path string) bool {
		_, err := os.Stat(ws.Disk(ws.Abs(path)))
		return err == nil
	}
	if exists(mention) {
		return "Read", map[string]any{"file_path": mention}
	}
	if path, first, last := withoutLines(mention); first > 0 && exists(path) {
		return "Read", map[string]any{"file_path": path, "offset": first, "limit": last - first + 1}
	}
	return r.Elsewhere(mention)
}

// withoutLines splits a.ts#L2-4, a.ts#L2-L4, a.ts#2 or a.ts:2-4. First is 0 if the mention names no lines.
func withoutLines(mention string) (path string, first, last int) {
	at := strings.LastIndexAny(mention, "#:")
	if at < 0 {
		return mention, 0, 0
	}
	from, to, _ := strings.Cut(strings.ReplaceAll(mention[at+1:], "L", ""), "-")
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	if last == 0 {
		last = first
	}
	return mention[:at], min(first, last), max(first, last)
}
