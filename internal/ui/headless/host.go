package headless

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// Host is the program at the other end. It is safe for concurrent use.
type Host struct {
	out     io.Writer
	waiting sync.Map // by request id, a channel for the response
	gone    chan struct{}
	hangUp  func()
}

func newHost(out io.Writer) *Host {
	h := &Host{out: out, gone: make(chan struct{})}
	h.hangUp = sync.OnceFunc(func() { close(h.gone) })
	return h
}

// Request sends a control request, and waits for its response.
func (h *Host) Request(ctx context.Context, request map[string]any) (json.RawMessage, error) {
	id := uuid.NewString()
	answer := make(chan gjson.Result, 1)
	h.waiting.Store(id, answer)
	defer h.waiting.Delete(id)
	if err := h.send(object{"type": "control_request", "request_id": id, "request": request}); err != nil {
		return nil, err
	}
	var response gjson.Result
	select {
	case response = <-answer:
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), h.send(object{"type": "control_cancel_request", "request_id": id}))
	case <-h.gone:
		if len(answer) == 0 { // the answer may have been its last line
			return nil, errors.New("it has closed lathe's stdin")
		}
		response = <-answer
	}
	if response.Get("subtype").Str != "success" {
		return nil, errors.New(response.Get("error").String())
	}
	return json.RawMessage(response.Get("response").Raw), nil
}

func (h *Host) send(message object) error {
	_, err := h.out.Write(append(jsonLine(message), '\n'))
	return err
}

func (h *Host) answered(response gjson.Result) {
	if answer, ok := h.waiting.LoadAndDelete(response.Get("request_id").Str); ok {
		answer.(chan gjson.Result) <- response
	}
}

// Relay passes a JSON-RPC message to an MCP server inside the host, and gives its response.
func (h *Host) Relay(ctx context.Context, server string, message json.RawMessage) (json.RawMessage, error) {
	response, err := h.Request(ctx, object{"subtype": "mcp_message", "server_name": server, "message": message})
	return json.RawMessage(gjson.GetBytes(response, "mcp_response").Raw), err
}
