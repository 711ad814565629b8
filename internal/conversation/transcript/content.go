package transcript

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/sys/picture"
)

// contentOf reads the text, media and calls in a message's content, which is a string or a list of blocks.
func contentOf(content gjson.Result) (blocks []llm.Block) {
	for _, block := range content.Array() {
		switch kind := block.Get("type").Str; {
		case block.Type == gjson.String:
			blocks = append(blocks, llm.Text(block.Str))
		case kind == "text":
			blocks = append(blocks, llm.Text(block.Get("text").Str))
		case kind == "image" || kind == "document":
			blocks = append(blocks, mediaOf(kind, block.Get("source")))
		case kind == "tool_use" && isPlainName(block.Get("name").Str):
			call := llm.Block{Kind: llm.KindCall, ID: block.Get("id").Str, Name: block.Get("name").Str, Input: json.RawMessage("{}")}
			if input := block.Get("input"); input.IsObject() {
				call.Input = json.RawMessage(input.Raw)
			}
			blocks = append(blocks, call)
		}
	}
	return slices.DeleteFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.KindText && strings.TrimSpace(b.Text) == "" })
}

func mediaOf(kind string, source gjson.Result) llm.Block {
	data, err := base64.StdEncoding.DecodeString(source.Get("data").Str)
	if kind == "document" && err == nil && strings.HasPrefix(string(data[:min(len(data), 5)]), "%PDF") {
		return llm.Block{Kind: llm.KindDocument, MediaType: "application/pdf", Data: data}
	}
	image, err := picture.Load(data)
	if err != nil {
		return llm.Text("[There was an attachment here, which could not be carried over.]")
	}
	return llm.Block{Kind: llm.KindImage, MediaType: image.MediaType, Data: image.Data}
}

// isPlainName reports whether every API takes a call's id or name as it is.
func isPlainName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// injected are the openings of text that stands on the user's side, but is not their words.
var injected = [...]string{"<local-command-", "<bash-", "<task-notification>", "<system-reminder>", "[Request interrupted by user"}

func isInjected(text string) bool {
	return slices.ContainsFunc(injected[:], func(opening string) bool { return strings.HasPrefix(strings.TrimSpace(text), opening) })
}

// userEntry tells the user's own words from what was put in beside them. Later are the rows that follow.
func userEntry(one *row, later []*row) (entry Entry, ok bool) {
	blocks := slices.DeleteFunc(contentOf(one.message.Get("content")), func(b llm.Block) bool { return b.Kind == llm.KindCall })
	entry = Entry{Kind: Context, ID: one.id, At: one.at, Blocks: blocks}
	command := commandIn(llm.TextOf(blocks))
	switch {
	case one.isSummary:
		entry.Kind = Summary
	case one.isMeta:
	case command != "":
		entry.Blocks = []llm.Block{llm.Text(command)}
		// A command such as /model is answered by the program, and one that stands for a prompt by its text.
		if next := slices.IndexFunc(later, func(r *row) bool { return r.message.Exists() }); next >= 0 && !isInjected(llm.TextOf(contentOf(later[next].message.Get("content")))) {
			entry.Kind = Prompt
		}
	case slices.ContainsFunc(blocks, func(b llm.Block) bool { return !isInjected(b.Text) }):
		entry.Kind = Prompt
	}
	return entry, len(blocks) > 0
}

// commandIn gives a slash command as it was typed, if the text records one.
func commandIn(text string) string {
	between := func(tag string) string {
		_, rest, _ := strings.Cut(text, "<"+tag+">")
		inside, _, _ := strings.Cut(rest, "</"+tag+">")
		return inside
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "<command-") || between("command-name") == "" {
		return ""
	}
	return strings.TrimSpace("/" + strings.TrimPrefix(between("command-name"), "/") + " " + between("command-args"))
}
