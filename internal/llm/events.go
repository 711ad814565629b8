package llm

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/tidwall/gjson"
)

// Unfold gives the events that would have streamed a whole reply, or none if the JSON is no reply.
type Unfold func(whole gjson.Result) []string

// Events yields each server-sent event, and an error for one that is an error
// or that cannot be read. The marker [DONE] is io.EOF. Some gateways answer
// with a whole reply instead, and some mislabel what they send.
func Events(resp *http.Response, unfold Unfold) iter.Seq2[gjson.Result, error] {
	return func(yield func(gjson.Result, error) bool) {
		body := bufio.NewReader(resp.Body)
		start, err := startOf(body)
		switch {
		case err != nil:
			yield(gjson.Result{}, CutBy(err))
		case isStream(start, resp.Header):
			streamedEvents(body)(yield)
		default:
			unfoldedEvents(body, resp.Header, unfold)(yield)
		}
	}
}

// startOf drops a byte order mark and spaces, and shows the few bytes that follow.
func startOf(body *bufio.Reader) ([]byte, error) {
	for {
		start, err := body.Peek(len("event:"))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		blank := len(start) - len(bytes.TrimLeft(start, "\uFEFF"+spaces))
		if blank == 0 {
			return start, nil
		}
		_, _ = body.Discard(blank) // they are in the buffer
	}
}

// isStream goes by how a body starts, and by its label only if that does not tell.
func isStream(start []byte, header http.Header) bool {
	if bytes.IndexAny(start, "{[") == 0 {
		return false
	}
	field, _, isField := strings.Cut(string(start), ":")
	if isField && slices.Contains([]string{"", "data", "error", "event", "id", "retry"}, field) {
		return true
	}
	return !strings.HasPrefix(header.Get("Content-Type"), "application/json")
}

func unfoldedEvents(body io.Reader, header http.Header, unfold Unfold) iter.Seq2[gjson.Result, error] {
	return func(yield func(gjson.Result, error) bool) {
		data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes))
		if err != nil {
			yield(gjson.Result{}, CutBy(err))
			return
		}
		var events []string
		if whole, err := Event(data); err == nil {
			events = unfold(whole)
		}
		if len(events) == 0 {
			failure := ParseError(http.StatusOK, header, data[:min(len(data), 64<<10)])
			failure.Message = "not a stream, but " + failure.Message
			yield(gjson.Result{}, failure)
		}
		for _, event := range events {
			if !yield(Event([]byte(event))) {
				return
			}
		}
	}
}

func streamedEvents(body *bufio.Reader) iter.Seq2[gjson.Result, error] {
	return func(yield func(gjson.Result, error) bool) {
		// The last event may lack its blank line. If it lacks more, it is not JSON.
		ended := io.MultiReader(&errorField{body: body}, strings.NewReader("\n\n"))
		decoder := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(ended)})
		for decoder.Next() {
			switch data := bytes.TrimSpace(decoder.Event().Data); {
			case len(data) == 0:
			case string(data) == "[DONE]":
				yield(gjson.Result{}, io.EOF)
				return
			case !yield(Event(data)):
				return
			}
		}
		if failure, stated := errors.AsType[*Error](decoder.Err()); stated {
			yield(gjson.Result{}, failure)
		} else if err := decoder.Err(); err != nil {
			yield(gjson.Result{}, CutBy(err))
		}
	}
}

// errorField passes a stream on, and fails at a field named "error". That is how
// llama.cpp reports a failure, and a decoder that follows the standard would skip it.
type errorField struct {
	body    *bufio.Reader
	unread  []byte
	midLine bool
}

func (r *errorField) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		line, err := r.body.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		if failure, found := bytes.CutPrefix(line, []byte("error:")); found && !r.midLine {
			return 0, ParseError(0, nil, failure)
		}
		r.unread, r.midLine = line, err != nil
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Event reads one event of a stream.
func Event(data []byte) (gjson.Result, error) {
	if !gjson.ValidBytes(data) {
		return gjson.Result{}, &Error{Message: "the reply was cut off, or held an event that is not JSON", Transient: true}
	}
	event := gjson.ParseBytes(data)
	if isSet(event.Get("error")) || event.Get("type").Str == "error" {
		return event, ParseError(0, nil, data)
	}
	return event, nil
}

// isSet is false of the empty values that a server gives when it writes every field of every event.
func isSet(field gjson.Result) bool {
	switch field.Raw {
	case "", "null", "false", `""`, "{}":
		return false
	}
	return true
}

// CutBy is the error for a stream that could not be read to its end.
func CutBy(err error) *Error {
	return &Error{Message: fmt.Sprintf("the reply was cut off: %v", err), Transient: true}
}
