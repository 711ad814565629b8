// Package acp is the front end for editors: it serves version 1 of the Agent Client Protocol.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/ui/lines"
)

type object = map[string]any

// Setup says which conversation an editor wants.
type Setup struct {
	Root string
	// Resume is the id of a stored conversation, or empty for a new one.
	Resume string
	// Servers is the editor's MCP servers, in the form of .mcp.json.
	Servers string
	// Buffers is nil if the editor does not share them.
	Buffers *Buffers
}

// Stored is a conversation that can be loaded.
type Stored struct {
	ID, Title string
	Modified  time.Time
}

// Options are what the front end needs from the rest of lathe.
type Options struct {
	Version string
	Open    func(Setup) (Session, error)
	List    func(root string) ([]Stored, error)
}

// mostLineBytes is just under what the protocol's library takes.
const mostLineBytes = 9 << 20

type agent struct {
	Options
	conn  *acp.Connection
	ready chan struct{}

	mu       sync.Mutex
	files    gjson.Result // the editor's file capabilities
	sessions map[string]*session
	closed   bool
}

// Serve runs until the editor goes away or ctx ends, and then closes every session.
func Serve(ctx context.Context, in io.Reader, stdout io.Writer, o Options) (err error) {
	a := &agent{Options: o, sessions: map[string]*session{}, ready: make(chan struct{})}
	out := &lines.Writer{Out: stdout}
	a.conn = acp.NewConnection(a.handle, out, numbered(lines.JSONRPC(in, out, mostLineBytes)))
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(a.ready)
	select {
	case <-a.conn.Done():
	case <-ctx.Done():
	}
	a.mu.Lock()
	sessions := a.sessions
	a.sessions, a.closed = nil, true
	a.mu.Unlock()
	for _, s := range sessions {
		err = errors.Join(err, s.close())
	}
	return err
}

func (a *agent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	<-a.ready
	result, err := a.dispatch(ctx, method, gjson.ParseBytes(raw))
	if known, ok := errors.AsType[*acp.RequestError](err); ok {
		return nil, known
	} else if errors.Is(err, ErrNoKey) {
		return nil, acp.NewRequestError(-32000, err.Error(), nil)
	} else if err != nil {
		return nil, acp.NewRequestError(-32603, err.Error(), nil)
	}
	return json.RawMessage(llm.JSON(result)), nil
}

func invalid(format string, args ...any) error {
	return acp.NewRequestError(-32602, fmt.Sprintf(format, args...), nil)
}

func (a *agent) dispatch(ctx context.Context, method string, params gjson.Result) (any, error) {
	switch method {
	case "initialize":
		return a.initialize(params), nil
	case "authenticate":
		return object{}, nil
	case "session/new", "session/load", "session/resume":
		return a.open(ctx, method, params)
	case "session/list":
		return a.list(params.Get("cwd").Str)
	case "session/prompt", "session/cancel", "session/set_mode", "session/set_config_option", "session/close":
	default:
		return nil, acp.NewMethodNotFound(method)
	}
	id := params.Get("sessionId").Str
	a.mu.Lock()
	s := a.sessions[id]
	if method == "session/close" {
		delete(a.sessions, id)
	}
	a.mu.Unlock()
	switch {
	case s == nil:
		return nil, invalid("no session %q is open", id)
	case method == "session/prompt":
		return s.prompt(ctx, params.Get(orderKey).Int(), params.Get("prompt"))
	case method == "session/cancel":
		return object{}, s.cancel(params.Get(orderKey).Int())
	case method == "session/close":
		return object{}, s.close()
	case method == "session/set_config_option":
		return s.setOption(ctx, params.Get("configId").Str, params.Get("value").Str)
	default:
		return object{}, s.Submit(protocol.SetMode{Mode: protocol.Mode(params.Get("modeId").Str)})
	}
}

func (a *agent) initialize(params gjson.Result) object {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.files = params.Get("clientCapabilities.fs")
	return object{
		"protocolVersion": 1, "authMethods": authMethods, "agentInfo": object{"name": "lathe", "version": a.Version},
		"agentCapabilities": object{
			"loadSession":         true,
			"promptCapabilities":  object{"image": true, "embeddedContext": true},
			"mcpCapabilities":     object{"http": true, "sse": true},
			"sessionCapabilities": object{"list": object{}, "resume": object{}, "close": object{}},
		},
	}
}

func (a *agent) open(ctx context.Context, method string, params gjson.Result) (any, error) {
	setup := Setup{Root: params.Get("cwd").Str, Resume: params.Get("sessionId").Str, Servers: serversOf(params.Get("mcpServers"))}
	if !filepath.IsAbs(setup.Root) || (setup.Resume == "") != (method == "session/new") {
		return nil, invalid("%s needs an absolute cwd, and a sessionId only if it is not a new session", method)
	}
	s := &session{conn: a.conn, turns: map[string]turn{}, opened: make(chan struct{}), drained: make(chan struct{}), replay: method == "session/load"}
	a.mu.Lock()
	if a.files.Get("readTextFile").Bool() {
		setup.Buffers = &Buffers{session: s, writable: a.files.Get("writeTextFile").Bool()}
	}
	previous := a.sessions[setup.Resume]
	delete(a.sessions, setup.Resume)
	a.mu.Unlock()
	if previous != nil { // the editor has reopened a tab
		if err := previous.close(); err != nil {
			return nil, err
		}
	}
	var err error
	if s.Session, err = a.Open(setup); err != nil {
		return nil, err
	}
	status := s.Status()
	s.id, s.root, s.mode = status.Conversation, status.Root, status.Mode
	options := s.configOptions(ctx)
	go s.pump()
	<-s.opened

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil, s.close()
	}
	a.sessions[s.id] = s
	return object{"sessionId": s.id, "modes": modesOf(status), "configOptions": options}, nil
}

func serversOf(list gjson.Result) string {
	pairs := func(list gjson.Result) map[string]string {
		m := map[string]string{}
		for _, pair := range list.Array() {
			m[pair.Get("name").Str] = pair.Get("value").Str
		}
		return m
	}
	servers := object{}
	for _, s := range list.Array() {
		if url := s.Get("url"); url.Exists() {
			servers[s.Get("name").Str] = object{"type": s.Get("type").Str, "url": url.Str, "headers": pairs(s.Get("headers"))}
		} else {
			servers[s.Get("name").Str] = object{"command": s.Get("command").Str, "args": s.Get("args").Value(), "env": pairs(s.Get("env"))}
		}
	}
	return string(llm.JSON(object{"mcpServers": servers}))
}

func modesOf(status protocol.Status) object {
	names := map[protocol.Mode]string{
		protocol.ModeDefault: "Ask before changes", protocol.ModeAcceptEdits: "Accept edits", protocol.ModePlan: "Plan",
		protocol.ModeAuto: "Auto, in the sandbox", protocol.ModeBypass: "Bypass permissions",
	}
	var modes []object
	for _, mode := range status.Modes {
		modes = append(modes, object{"id": mode, "name": names[mode]})
	}
	return object{"currentModeId": status.Mode, "availableModes": modes}
}

func (a *agent) list(root string) (any, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	stored, err := a.List(root)
	sessions := []object{}
	for _, s := range stored {
		sessions = append(sessions, object{"sessionId": s.ID, "cwd": root, "title": s.Title, "updatedAt": s.Modified.Format(time.RFC3339)})
	}
	return object{"sessions": sessions}, err
}
