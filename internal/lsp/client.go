package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"lathe/internal/sys/filepath"
)

// capabilities are what lathe asks of a server: errors, by pull or by push, and word of when it is busy.
const capabilities = `{
	"textDocument": {"diagnostic": {"dynamicRegistration": true}, "publishDiagnostics": {"versionSupport": true}, "synchronization": {}},
	"workspace": {"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
	"window": {"workDoneProgress": true},
	"experimental": {"serverStatusNotification": true}
}`

// ErrGone says that the server has closed its output.
var ErrGone = errors.New("it exited")

// object is a JSON object to send.
type object = map[string]any

// Client is a connection to one server. It takes one question at a time.
type Client struct {
	server Server
	conn   jsonrpc2.Conn
	// pulls says that the server answers a request for a file's errors. Any other sends them when it likes.
	pulls atomic.Bool
	// questions counts those so far.
	questions int
	// open holds the documents whose text the server takes from lathe, and not from the disk.
	open    map[string]document
	version int

	// news wakes a question that waits for the fields below to change.
	news chan struct{}
	mu   sync.Mutex
	// tasks holds the tokens of the server's work in progress.
	tasks map[string]bool
	// loading says that it would answer, but wrongly.
	loading bool
	// noLibrary says that it has not found the language's standard library.
	noLibrary bool
	pushed    map[string]push
	// numbersPushes says that it has been seen to give a version with one.
	numbersPushes bool
	heard         time.Time
}

type document struct {
	text    string
	version int
}

// push is the latest that a server has published of a file. Its version is 0 if the server gave none.
type push struct {
	version     int
	diagnostics []gjson.Result
}

// Connect greets the server at the other end of pipe. The connection lasts until pipe is closed.
func Connect(ctx context.Context, server Server, root string, pipe io.ReadWriteCloser) (*Client, error) {
	c := &Client{
		server: server, conn: jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(pipe)),
		open: map[string]document{}, news: make(chan struct{}, 1), tasks: map[string]bool{}, pushed: map[string]push{},
	}
	c.conn.Go(context.WithoutCancel(ctx), c.handle)
	params := object{
		"processId":        nil, // a server in the sandbox cannot see lathe's, and would take it for dead
		"clientInfo":       object{"name": "lathe"},
		"rootUri":          uri.File(root),
		"workspaceFolders": []object{{"uri": uri.File(root), "name": filepath.Base(root)}},
		"capabilities":     json.RawMessage(capabilities),
	}
	if len(server.InitializationOptions) > 0 {
		params["initializationOptions"] = server.InitializationOptions
	}
	answer, err := c.call(ctx, "initialize", params)
	if err != nil {
		return nil, err
	}
	provider := answer.Get("capabilities.diagnosticProvider")
	c.pulls.Store(provider.IsObject() || provider.Bool())
	// This server alone says when it has loaded the project, and until then it finds every file sound.
	c.note(func() { c.loading = answer.Get("serverInfo.name").Str == "rust-analyzer" })

	c.notify(ctx, "initialized", object{})
	if len(server.Settings) > 0 {
		c.notify(ctx, "workspace/didChangeConfiguration", object{"settings": server.Settings})
	}
	return c, nil
}

// Done is closed once the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

func (c *Client) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	var answer jsonrpc2.RawMessage
	_, err := c.conn.Call(ctx, method, encode(params), &answer)
	if _, refused := errors.AsType[*jsonrpc2.Error](err); err != nil && !refused && ctx.Err() == nil {
		err = ErrGone
	}
	return gjson.ParseBytes(answer), err
}

// notify leaves a broken connection for the next call or wait to find.
func (c *Client) notify(ctx context.Context, method string, params object) {
	_ = c.conn.Notify(context.WithoutCancel(ctx), method, encode(params))
}

func encode(value any) jsonrpc2.RawMessage {
	data, _ := json.Marshal(value) // it is made of strings, numbers and JSON that has been parsed
	return data
}

// handle takes the server's own messages.
func (c *Client) handle(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	params := gjson.Parse(string(request.Params()))
	if request.IsCall() {
		jsonrpc2.Async(ctx) // the reply may have to wait for a server that is itself writing
	}
	switch request.Method() {
	case "textDocument/publishDiagnostics":
		if file, err := uri.Parse(params.Get("uri").Str); err == nil {
			c.note(func() {
				c.pushed[filepath.Clean(file.FsPath())] = push{int(params.Get("version").Int()), params.Get("diagnostics").Array()}
				c.numbersPushes = c.numbersPushes || params.Get("version").Int() != 0
			})
		}
	case "$/progress":
		c.note(func() {
			switch token := params.Get("token").Raw; params.Get("value.kind").Str {
			case "begin":
				c.tasks[token] = true
			case "end":
				delete(c.tasks, token)
			}
		})
	case "experimental/serverStatus":
		c.note(func() {
			c.loading = !params.Get("quiescent").Bool()
			c.noLibrary = strings.Contains(params.Get("message").Str, "sysroot")
		})
	case "client/registerCapability":
		if params.Get(`registrations.#(method=="textDocument/diagnostic")`).Exists() {
			c.note(func() { c.pulls.Store(true) })
		}
	case "workspace/configuration":
		return c.settingsFor(params.Get("items").Array()), nil
	case "workspace/applyEdit":
		return encode(object{"applied": false}), nil
	}
	return nil, nil
}

func (c *Client) settingsFor(items []gjson.Result) jsonrpc2.RawMessage {
	sections := make([]json.RawMessage, len(items))
	for i, item := range items {
		found := gjson.ParseBytes(c.server.Settings)
		if section := item.Get("section").Str; section != "" {
			found = found.Get(section)
		}
		if found.Exists() {
			sections[i] = json.RawMessage(found.Raw)
		}
	}
	return encode(sections)
}

// note changes what is known of the server, and wakes whoever waits for that.
func (c *Client) note(change func()) {
	c.mu.Lock()
	change()
	c.heard = time.Now()
	c.mu.Unlock()
	select {
	case c.news <- struct{}{}:
	default:
	}
}

// await waits until ready says that no time is left. It is called with the lock held, at each piece of news.
func (c *Client) await(ctx context.Context, ready func() (left time.Duration)) error {
	for {
		c.mu.Lock()
		left := ready()
		c.mu.Unlock()
		if left <= 0 {
			return nil
		}
		select {
		case <-c.news:
		case <-time.After(left):
		case <-c.Done():
			return ErrGone
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Change is what became of a file on disk, by the protocol's numbers.
type Change int

// The changes.
const (
	Created Change = iota + 1
	Modified
	Deleted
)

// Tell reports changes on disk, by path. Most servers watch no files themselves.
func (c *Client) Tell(ctx context.Context, changes map[string]Change) {
	var events []object
	for path, change := range changes {
		events = append(events, object{"uri": uri.File(path), "type": change})
		if change == Deleted {
			c.close(ctx, path)
		}
	}
	if len(events) > 0 {
		c.notify(ctx, "workspace/didChangeWatchedFiles", object{"changes": events})
	}
}
