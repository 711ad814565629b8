package llmtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
)

// Request is one that the server received.
type Request struct {
	// Number counts from 1.
	Number  int
	Purpose string
	Path    string
	// URL is the path and query, as they were sent.
	URL    string
	Header http.Header
	Body   []byte
	At     time.Time
	// restated is the body as a Messages request, if it was for another API.
	restated []byte
}

// Get reads from the body by a gjson path.
func (r *Request) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

func (r *Request) message(path string) gjson.Result {
	if r.restated != nil {
		return gjson.GetBytes(r.restated, path)
	}
	return r.Get(path)
}

// Text is the request as the model would read it.
func (r *Request) Text() string {
	var names []string
	for _, tool := range r.message("tools").Array() {
		names = append(names, tool.Get("name").Str)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "[model %s]\n[tools %s]\n[system]\n%s", r.message("model").Str, strings.Join(names, " "), render(r.message("system")))
	for _, message := range r.message("messages").Array() {
		fmt.Fprintf(&b, "[%s]\n%s", message.Get("role").Str, render(message.Get("content")))
	}
	return b.String()
}

// Last is the last message, as Text has it.
func (r *Request) Last() string {
	return render(r.message(fmt.Sprintf("messages.%d.content", r.message("messages.#").Int()-1)))
}

func render(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str + "\n"
	}
	var b strings.Builder
	for _, block := range content.Array() {
		switch kind := block.Get("type").Str; kind {
		case "text":
			b.WriteString(block.Get("text").Str + "\n")
		case "thinking":
			fmt.Fprintf(&b, "[thinking] %s\n", block.Get("thinking").Str)
		case "tool_use":
			fmt.Fprintf(&b, "[call %s] %s %s\n", block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case "tool_result":
			label := "result"
			if block.Get("is_error").Bool() {
				label = "error"
			}
			fmt.Fprintf(&b, "[%s %s]\n%s", label, block.Get("tool_use_id").Str, render(block.Get("content")))
		default:
			fmt.Fprintf(&b, "[%s %s]\n", kind, cmp.Or(block.Get("source.media_type").Str, block.Raw))
		}
	}
	return b.String()
}

// Save writes the body, the headers, Text and Last to base plus .json, .head, .txt and .last.
func (r *Request) Save(base string) error {
	var head strings.Builder
	head.WriteString("POST " + r.URL + "\n")
	err := errors.Join(r.Header.Write(&head), os.MkdirAll(filepath.Dir(base), 0o700))
	for _, file := range [][2]string{{".json", string(r.Body)}, {".head", head.String()}, {".txt", r.Text()}, {".last", r.Last()}} {
		err = errors.Join(err, os.WriteFile(base+file[0], []byte(file[1]), 0o600))
	}
	return err
}
