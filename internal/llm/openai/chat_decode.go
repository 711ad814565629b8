package openai

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/llm"
)

// Decode implements llm.API.
func (Chat) Decode(resp *http.Response, s *llm.Stream) error {
	s.Patient = true
	d := chatDecoder{Stream: s}
	for chunk, err := range llm.Events(resp, unfoldChat) {
		if errors.Is(err, io.EOF) {
			d.finished = true
			break
		} else if err != nil {
			return err
		}
		d.chunk(chunk)
	}
	if !d.finished {
		return llm.ErrCut
	}
	for at := range d.calls {
		d.openSurplus(at)
	}
	if err := d.End(d.reason); err != nil {
		return err
	}
	d.keepSigned()
	return nil
}

// unfoldChat is the llm.Unfold of Chat Completions.
func unfoldChat(whole gjson.Result) []string {
	message := whole.Get("choices.0.message")
	if !message.IsObject() || whole.Get("choices.0.finish_reason").Str == "" {
		return nil
	}
	// Paths into objects that are there cannot fail.
	chunk, _ := sjson.SetRaw(whole.Raw, "choices.0.delta", message.Raw)
	for i := range message.Get("tool_calls").Array() {
		chunk, _ = sjson.Set(chunk, fmt.Sprintf("choices.0.delta.tool_calls.%d.index", i), i)
	}
	return []string{chunk}
}

type chatDecoder struct {
	*llm.Stream
	calls []chatCall
	// details and thinking are signed reasoning, as OpenRouter and LiteLLM pass it on.
	details, thinking fragments
	reason            string
	finished          bool
}

// chatCall is a call as the server names it, and the block that holds it.
type chatCall struct {
	id, index string
	block     int
	closed    bool
	// surplus is what has come under this id and index since the call was closed, and surplusName its tool.
	surplus     []byte
	surplusName string
}

func (d *chatDecoder) chunk(chunk gjson.Result) {
	d.Begin(chunk.Get("id").Str)
	if usage := chunk.Get("usage"); usage.IsObject() {
		read := usage.Get("prompt_tokens_details.cached_tokens")
		if !read.Exists() {
			read = usage.Get("prompt_cache_hit_tokens")
		}
		d.Usage = usageOf(usage.Get("prompt_tokens"), usage.Get("completion_tokens"), read, usage.Get("prompt_tokens_details.cache_write_tokens"))
	}
	choice := chunk.Get("choices.0")
	delta := choice.Get("delta")
	if text := delta.Get("reasoning_content").Str; text != "" {
		d.Say(llm.KindReasoning, text)
	} else if text := delta.Get(reasoning).Str; text != "" {
		d.Say(llm.KindReasoning, text)
		d.Blocks[len(d.Blocks)-1].Raw = llm.JSON(reasoning)
	}
	for _, detail := range delta.Get("reasoning_details").Array() {
		d.details.add(detail)
	}
	for _, block := range delta.Get(thinkingBlocks).Array() {
		d.thinking.add(block)
	}
	d.content(delta.Get("content"))
	if refusal := delta.Get("refusal").Str; refusal != "" {
		d.Stop, d.Detail = llm.StopRefusal, d.Detail+refusal
	}
	for _, call := range delta.Get("tool_calls").Array() {
		d.call(call)
	}
	if call := delta.Get("function_call"); call.IsObject() { // the older form
		d.call(gjson.Parse(`{"index":0,"function":` + call.Raw + "}"))
	}
	// Usage may still follow the finish.
	if reason := choice.Get("finish_reason").Str; reason != "" {
		d.finished, d.reason = true, cmp.Or(d.reason, reason)
	}
}

// content takes text, which some servers send as a list of parts.
func (d *chatDecoder) content(content gjson.Result) {
	if !content.IsArray() {
		d.Say(llm.KindText, content.Str)
		return
	}
	for _, part := range content.Array() {
		for _, thought := range part.Get("thinking.#.text").Array() {
			d.Say(llm.KindReasoning, thought.Str)
		}
		d.Say(llm.KindText, part.Get("text").Str)
	}
}

// callOf finds the call that a piece belongs to, or gives -1 if it starts one.
// Servers leave out ids and indexes, repeat them, change an id in mid-call, and name a call after its arguments.
func (d *chatDecoder) callOf(id, index, name, arguments string) int {
	at := -1
	for i, c := range d.calls {
		sameIndex := index == "" || c.index == index
		if sameIndex && id != "" && c.id == id {
			return i
		}
		if sameIndex {
			at = i
		}
	}
	if at < 0 {
		return at
	}
	earlierName := d.Blocks[d.calls[at].block].Name
	renamed := name != "" && earlierName != "" && name != earlierName
	startsOver := strings.HasPrefix(arguments, "{") || name != "" && id != "" && earlierName != ""
	if renamed || startsOver && (name != "" || id != "") && d.whole(d.calls[at]) {
		return -1
	}
	return at
}

// call takes a piece of a call.
func (d *chatDecoder) call(piece gjson.Result) {
	id := piece.Get("id").Str
	index := piece.Get("index").Raw
	name := piece.Get("function.name").Str
	arguments := piece.Get("function.arguments").String() // some servers send an object in place of its text
	at := d.callOf(id, index, name, arguments)
	if at < 0 {
		d.EndProse()
		at = len(d.calls)
		d.calls = append(d.calls, chatCall{id: id, index: index, block: d.Open(llm.Block{Kind: llm.KindCall, ID: id, Name: name})})
	}
	i := d.calls[at].block
	d.Blocks[i].Name = cmp.Or(d.Blocks[i].Name, name)
	if extra := piece.Get("extra_content"); extra.IsObject() {
		d.Blocks[i].Raw = []byte(extra.Raw)
	}
	if d.calls[at].closed {
		d.addSurplus(at, name, arguments)
		return
	}
	d.Grow(i, arguments)
	// Nothing marks the end of a call. A short one that parses has ended, and may start at once.
	if text := d.Partial(i); len(text) > len("{}") && len(text) < 4096 && text[len(text)-1] == '}' && d.Blocks[i].Name != "" && gjson.Valid(text) {
		d.Close(i)
		d.calls[at].closed = true
	}
}

// addSurplus takes a piece of a call that is closed: a repeat of it, or another call that the server has not set apart.
func (d *chatDecoder) addSurplus(at int, name, arguments string) {
	c := &d.calls[at]
	if len(c.surplus) > 0 || strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		c.surplus = append(c.surplus, arguments...)
	}
	c.surplusName = cmp.Or(name, c.surplusName)
	if strings.HasSuffix(strings.TrimSpace(arguments), "}") && gjson.ValidBytes(c.surplus) {
		d.openSurplus(at)
	}
}

// openSurplus makes a call of the surplus, unless it says nothing new. A missing name
// is not guessed, since the arguments may suit another tool: the call fails, and the model is told.
func (d *chatDecoder) openSurplus(at int) {
	c := &d.calls[at]
	name := c.surplusName
	text := string(c.surplus)
	c.surplusName, c.surplus = "", nil
	first := d.Blocks[c.block]
	sameTool := name == "" || name == first.Name
	sameArguments := reflect.DeepEqual(gjson.Parse(text).Value(), gjson.ParseBytes(first.Input).Value())
	if text == "" || sameTool && (sameArguments || text == "{}") {
		return
	}
	d.EndProse()
	d.Open(llm.Block{Kind: llm.KindCall, Name: name, Text: text})
}

// whole reports whether a call has all its arguments.
func (d *chatDecoder) whole(c chatCall) bool { return c.closed || gjson.Valid(d.Partial(c.block)) }

// keepSigned adds the signed reasoning to the reply, to be sent back with it.
func (d *chatDecoder) keepSigned() {
	d.EndProse()
	// A reply that the limit cut must end with the block that it cut.
	if len(d.Blocks) == 0 || d.Stop == llm.StopLength {
		return
	}
	if len(d.details) > 0 {
		d.Close(d.Open(llm.Block{Kind: llm.KindOpaque, Raw: llm.JSON(d.details)}))
	}
	if len(d.thinking) > 0 {
		d.Close(d.Open(llm.Block{Kind: llm.KindOpaque, Name: thinkingBlocks, Raw: llm.JSON(d.thinking)}))
	}
}

const thinkingBlocks = "thinking_blocks"

// fragments joins the streamed pieces of reasoning into whole blocks, since a signature covers a whole block.
type fragments []object

func (f *fragments) add(piece gjson.Result) {
	fields, isObject := piece.Value().(object)
	if !isObject {
		return
	}
	if len(*f) == 0 || !continues((*f)[len(*f)-1], fields) {
		*f = append(*f, fields)
		return
	}
	block := (*f)[len(*f)-1]
	signs := piece.Get("signature").Str != ""
	for name, value := range fields {
		text, _ := value.(string)
		earlier, _ := block[name].(string)
		isProse := name == "text" || name == "summary" || name == "thinking"
		switch {
		case isProse && signs && text == earlier: // the piece with the signature may repeat the text
		case isProse:
			block[name] = earlier + text
		case block[name] == nil || block[name] == "":
			block[name] = value
		}
	}
}

// continues reports whether a piece is more of a block. One that is signed, or encrypted, is whole.
func continues(block, piece object) bool {
	signature, _ := block["signature"].(string)
	return signature == "" && block["data"] == nil && reflect.DeepEqual([]any{block["type"], block["index"]}, []any{piece["type"], piece["index"]})
}
