package mcp

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Relay is the transport to a server inside the program that runs lathe. It
// passes on one message, and gives the response if that was a request.
type Relay func(ctx context.Context, message json.RawMessage) (json.RawMessage, error)

// Connect implements sdk.Transport.
func (r Relay) Connect(context.Context) (sdk.Connection, error) {
	c := &relayed{relay: r, responses: make(chan jsonrpc.Message)}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

type relayed struct {
	relay     Relay
	responses chan jsonrpc.Message
	open      context.Context
	close     context.CancelFunc
}

func (c *relayed) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		_, err := c.relay(ctx, data)
		return err
	}
	go func() { // calls may overlap
		var response jsonrpc.Message
		data, err := c.relay(c.open, data)
		if err == nil {
			response, err = jsonrpc.DecodeMessage(data)
		}
		if err != nil {
			response = &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}}
		}
		select {
		case c.responses <- response:
		case <-c.open.Done():
		}
	}()
	return nil
}

func (c *relayed) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case response := <-c.responses:
		return response, nil
	case <-c.open.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *relayed) Close() error {
	c.close()
	return nil
}

func (*relayed) SessionID() string { return "" }

// AwaitHosted gives the servers in the host a moment to connect. They answer at
// once, and the program that made them counts on the model knowing their tools.
func (h *Hub) AwaitHosted(ctx context.Context) {
	for _, s := range h.list() {
		if s.Transport != nil {
			h.Start()
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			_, _ = s.settled(ctx) // States has what came of it
			cancel()
		}
	}
}
