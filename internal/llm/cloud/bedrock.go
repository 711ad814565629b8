package cloud

import (
	"encoding/base64"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
)

// Bedrock is the Messages API as Bedrock's InvokeModel carries it: the model is in the path, and events come in binary frames.
type Bedrock struct{}

// Name implements llm.API.
func (Bedrock) Name() string { return "bedrock" }

// Options implements llm.API.
func (Bedrock) Options() []llm.Option { return anthropic.API{}.Options() }

// Encode implements llm.API.
func (Bedrock) Encode(req *llm.Request) llm.Wire {
	return llm.Wire{
		Path: "/model/" + url.PathEscape(req.Model) + "/invoke-with-response-stream",
		Body: anthropic.Body(req, anthropic.Envelope{Version: "bedrock-2023-05-31", Betas: req.Betas}, false),
	}
}

// Decode implements llm.API.
func (Bedrock) Decode(resp *http.Response, s *llm.Stream) error {
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") { // a gateway has taken the frames off
		return anthropic.API{}.Decode(resp, s)
	}
	return anthropic.Read(frames(resp.Body), s)
}

// frames yields the event in each frame.
func frames(body io.Reader) iter.Seq2[gjson.Result, error] {
	return func(yield func(gjson.Result, error) bool) {
		decoder := eventstream.NewDecoder()
		for {
			frame, err := decoder.Decode(body, nil)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(gjson.Result{}, llm.CutBy(err))
				return
			case !yield(eventIn(frame)):
				return
			}
		}
	}
}

func eventIn(frame eventstream.Message) (gjson.Result, error) {
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	failure := func(kind, message string) (gjson.Result, error) {
		return gjson.Result{}, llm.ParseError(0, nil, llm.JSON(map[string]string{"type": kind, "message": kind + ": " + message}))
	}
	switch {
	case header(":message-type") == "exception":
		return failure(header(":exception-type"), gjson.GetBytes(frame.Payload, "message").Str)
	case header(":message-type") == "error":
		return failure(header(":error-code"), header(":error-message"))
	case header(":event-type") != "chunk":
		return gjson.Result{}, nil
	}
	event, err := base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)
	if err != nil {
		return gjson.Result{}, llm.CutBy(err)
	}
	return llm.Event(event)
}
