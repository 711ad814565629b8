package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/sys/picture"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// View is the hub as one agent has it.
type View struct {
	*Hub
	Workspace *tool.Workspace
	// Has reports whether the agent may use a tool. Given only a server's prefix, it answers for the server as a whole.
	Has func(full string) bool
	// Room is the most bytes that one result should bring into the window.
	Room func() int
}

// Tool finds a server's tool by its full name. It waits for a server that is still starting.
func (v *View) Tool(ctx context.Context, full string) (*tool.Tool, error) {
	s := v.owner(full)
	if s == nil {
		return nil, v.noSuch(full)
	}
	now, err := s.ready(ctx)
	if err != nil {
		return nil, err
	}
	remote, found := s.find(now, full)
	if !found { // the last call may have added it, and word of that may still be on its way
		remote, found = s.find(s.listedAgain(ctx, now), full)
	}
	if !found {
		return nil, fmt.Errorf("the MCP server %s has no tool %q; ToolSearch finds the ones that it has", s.Name, strings.TrimPrefix(full, s.prefix))
	}
	spec := llm.ToolSpec{Name: remote.full, Description: remote.Description, Schema: llm.JSON(remote.InputSchema)}
	return &tool.Tool{ToolSpec: spec, Traits: tool.Traits{Added: true}, Prepare: func(input json.RawMessage) (tool.Call, error) {
		// An argument that the schema does not name is the server's to judge, unless the schema rules it out.
		closed := gjson.GetBytes(spec.Schema, "additionalProperties").Type == gjson.False
		if err := tool.CheckArguments(input, spec.Schema, closed); err != nil {
			return tool.Call{}, fmt.Errorf("%w; nothing was run. The arguments: %s", err, textfile.Head(string(spec.Schema), v.Room()))
		}
		return tool.Call{
			Effects: []tool.Effect{{Action: tool.External, Target: remote.full, ReadOnly: remote.Annotations != nil && remote.Annotations.ReadOnlyHint}},
			Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
				return v.call(ctx, s, remote.Name, input, grant)
			},
		}, nil
	}}, nil
}

// find looks a tool up by the name that lathe gave it, or else by the server's own.
func (s *server) find(now *standing, full string) (remoteTool, bool) {
	i := slices.IndexFunc(now.tools, func(t remoteTool) bool { return t.full == full })
	if i < 0 {
		i = slices.IndexFunc(now.tools, func(t remoteTool) bool { return s.prefix+t.Name == full })
	}
	if i < 0 {
		return remoteTool{}, false
	}
	return now.tools[i], true
}

func (v *View) call(ctx context.Context, s *server, name string, input json.RawMessage, grant tool.Grant) (tool.Result, error) {
	params := &sdk.CallToolParams{Name: name, Arguments: input, Meta: sdk.Meta{"progressToken": grant.ID}}
	defer s.progress.Delete(grant.ID)
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		s.progress.Store(grant.ID, func(text string) {
			restartTimer(ctx)
			grant.Progress(text)
		})
		return session.CallTool(ctx, params)
	})
	if err != nil {
		return tool.Result{}, err
	}
	text, media := render(reply.Content)
	if reply.StructuredContent != nil {
		text = withStructured(text, structuredText(reply.StructuredContent))
	}
	result := v.result(text, media)
	result.IsError = reply.IsError
	return result, nil
}

// Call calls a tool for a hook of the user's, which needs nobody's leave, and gives its text.
func (h *Hub) Call(ctx context.Context, server, name string, input json.RawMessage) (string, error) {
	s := h.named(server)
	if s == nil {
		return "", h.noSuch(server)
	}
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: input})
	})
	if err != nil {
		return "", err
	}
	text, _ := render(reply.Content)
	if reply.IsError {
		return "", errors.New(textfile.Head(text, 500))
	}
	return text, nil
}

func (v *View) result(text string, media []llm.Block) tool.Result {
	summary := textfile.Size(int64(len(text)))
	if len(media) > 0 {
		summary = wording.Count(len(media), "image")
	} else if text == "" {
		text = "[no output]"
	}
	limit := min(v.Room(), 4*v.number("MAX_MCP_OUTPUT_TOKENS", 25_000))
	return tool.Result{Text: v.Workspace.Fit(text, limit), Media: media, Summary: summary}
}

// request makes one request of a server. It repeats only one that was turned away for
// a session that the server has forgotten: any other may have taken effect.
func request[T any](ctx context.Context, s *server, send func(context.Context, *sdk.ClientSession) (T, error)) (T, error) {
	var turnedAway atomic.Bool
	reply, err := requestOnce(context.WithValue(ctx, turnedAwayKey{}, &turnedAway), s, send)
	if err != nil && turnedAway.Load() {
		return requestOnce(ctx, s, send)
	}
	return reply, err
}

func requestOnce[T any](ctx context.Context, s *server, send func(context.Context, *sdk.ClientSession) (T, error)) (reply T, err error) {
	now, err := s.ready(ctx)
	if err != nil {
		return reply, err
	}
	limited, cancel := s.withTimeout(ctx)
	defer cancel()
	reply, err = send(limited, now.session)
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, errors.New("the call was interrupted, and may have taken effect")
	case limited.Err() != nil:
		return reply, fmt.Errorf("%w; the call may have taken effect", context.Cause(limited))
	case errors.Is(err, errSignIn):
		return reply, fmt.Errorf("the MCP server %s refused the call: %w", s.Name, s.signInAdvice())
	case refused && refusal.Code != -32004 && refusal.Code != -32005: // those are the SDK's own, for a broken connection
		return reply, fmt.Errorf("the MCP server %s refused the call: %s", s.Name, refusal.Message)
	}
	select {
	case <-now.over: // so that the next call finds it starting again
	case <-time.After(farewell):
	}
	return reply, fmt.Errorf("the connection to the MCP server %s broke during the call (%w). It was not repeated and may have taken effect; check before you call again", s.Name, err)
}

// mostImages bounds those of one result.
const mostImages = 10

// render turns a server's content into text and images that every model takes.
func render(contents []sdk.Content) (text string, media []llm.Block) {
	var parts []string
	binary := func(what string, data []byte) {
		if image, err := picture.Load(data); err == nil && len(media) < mostImages {
			media = append(media, llm.Block{Kind: llm.KindImage, MediaType: image.MediaType, Data: image.Data})
		} else if len(data) > 0 && utf8.Valid(data) && !textfile.IsBinary(data) {
			parts = append(parts, string(data))
		} else {
			parts = append(parts, fmt.Sprintf("[%s, %s, cannot be shown]", what, textfile.Size(int64(len(data)))))
		}
	}
	for _, content := range contents {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			binary("an image of the type "+c.MIMEType, c.Data)
		case *sdk.AudioContent:
			binary("audio of the type "+c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[resource %s] %s %s", c.URI, c.Name, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				binary("the resource "+r.URI, r.Blob)
			} else if r != nil {
				parts = append(parts, "[resource "+r.URI+"]\n"+r.Text)
			}
		}
	}
	return strings.Join(parts, "\n"), media
}
