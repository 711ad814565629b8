package llm

import (
	"slices"
	"strings"

	"lathe/internal/llm/loose"
)

// openWrittenCalls turns a reply that is nothing but calls, written out as text,
// into calls. That is what arrives when a server cannot parse its model's template.
func (s *Stream) openWrittenCalls() {
	text := TextOf(s.Blocks)
	if len(s.request.Tools) == 0 {
		return
	}
	calls := loose.Calls(text, func(name string) bool { return ToolNamed(s.request.Tools, name) != "" })
	if len(calls) == 0 || isCopied(text, s.request.Messages) {
		return
	}
	for i := range s.Blocks {
		if s.Blocks[i].Kind == KindText {
			s.Blocks[i] = Text("")
		}
	}
	for _, call := range calls {
		s.Close(s.Open(Block{Kind: KindCall, Name: call.Name, Text: call.Arguments}))
	}
}

// isCopied reports whether every line of a reply is in one thing that the user
// said or a tool returned. The model is then quoting, and a file must not get
// its own calls run by being shown.
func isCopied(reply string, history []*Message) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	holdsAll := func(b Block) bool {
		if b.IsError { // a complaint about a call may repeat it
			return false
		}
		source := squeeze(b.Text + TextOf(b.Content))
		for line := range strings.Lines(reply) {
			if !strings.Contains(source, squeeze(line)) {
				return false
			}
		}
		return true
	}
	return slices.ContainsFunc(history, func(m *Message) bool { return m.Role == User && slices.ContainsFunc(m.Blocks, holdsAll) })
}

// otherNames are the names that other agents give the same tools, in lower case and without separators.
var otherNames = [][]string{
	{"read", "readfile", "viewfile", "openfile", "view", "cat"},
	{"write", "writefile", "writetofile", "createfile"},
	{"edit", "editfile", "strreplace", "replaceinfile", "searchreplace", "replace"},
	{"bash", "shell", "runcommand", "executecommand", "execcommand", "shellcommand", "runshellcommand", "runterminalcmd", "executebash", "terminal", "exec"},
	{"grep", "grepsearch", "searchfiles", "searchfilecontent", "ripgrep", "rg"},
	{"glob", "findfiles", "filesearch"},
	{"todowrite", "writetodos"},
}

// ToolNamed finds the tool that a model means by a name which is not quite its own. It gives "" if there is none.
func ToolNamed(tools []ToolSpec, written string) string {
	plain := loose.Plain(bareName(written))
	for _, names := range otherNames {
		if slices.Contains(names, plain) {
			plain = names[0]
		}
	}
	for _, tool := range tools {
		if loose.Plain(tool.Name) == plain {
			return tool.Name
		}
	}
	return ""
}

// bareName gives a call's name without what a chat template put around it.
func bareName(written string) string {
	written, _, _ = strings.Cut(written, "<|") // a template's token that leaked into the name
	written, _, _ = strings.Cut(written, ":")  // the call's number
	return written[strings.LastIndexByte(written, '.')+1:]
}
