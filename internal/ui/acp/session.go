package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	acp "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/picture"
)

// session is one conversation, as the editor knows it.
type session struct {
	Session
	conn     *acp.Connection
	id, root string
	replay   bool
	chosen   atomic.Pointer[chosenModel]
	// opened is closed once the history has been sent, and drained once the last event has.
	opened, drained chan struct{}

	// These belong to pump.
	mode      protocol.Mode
	announced string
	streamed  bool

	mu    sync.Mutex
	turns map[string]turn
	// running is the latest turn to have started. Those up to the order cancelled are cancelled.
	running   string
	cancelled int64
}

// turn is a prompt that the editor is waiting for.
type turn struct {
	order int64
	ended chan protocol.TurnEnded
}

func (s *session) close() error {
	err := s.Close()
	<-s.drained
	return err
}

// cancel stops the prompts up to this place in the stream: the running one now, and the others as they start.
func (s *session) cancel(order int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelled = max(s.cancelled, order)
	return s.enforce()
}

// enforce interrupts the running turn if it is cancelled. The caller holds mu.
func (s *session) enforce() error {
	if t, ok := s.turns[s.running]; !ok || t.order > s.cancelled {
		return nil
	}
	return s.Submit(protocol.Interrupt{Turn: s.running})
}

// prompt runs a turn. Every update of the turn is sent before it returns.
func (s *session) prompt(ctx context.Context, order int64, blocks gjson.Result) (any, error) {
	id := uuid.NewString()
	ended := make(chan protocol.TurnEnded, 1)
	s.mu.Lock()
	s.turns[id] = turn{order, ended}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.turns, id)
	}()
	prompt, err := s.read(id, blocks)
	if err == nil {
		err = s.Submit(prompt)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	defer context.AfterFunc(ctx, func() { _ = s.cancel(order) })()

	end := protocol.TurnEnded{Outcome: protocol.Interrupted}
	select {
	case end = <-ended:
	case <-s.drained:
	}
	reason, ok := map[protocol.Outcome]string{
		protocol.Done: "end_turn", protocol.Interrupted: "cancelled", protocol.Refused: "refusal", protocol.OutOfTurns: "max_turn_requests",
	}[end.Outcome]
	if s.isCancelled(order) {
		reason, ok = "cancelled", true
	}
	if !ok {
		return nil, errors.New(end.Error)
	}
	return object{"stopReason": reason}, nil
}

func (s *session) isCancelled(order int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return order <= s.cancelled
}

// read makes a prompt of the editor's blocks. A linked file becomes a mention, and so passes the gate.
func (s *session) read(id string, blocks gjson.Result) (protocol.Prompt, error) {
	prompt := protocol.Prompt{ID: id}
	var texts []string
	for _, b := range blocks.Array() {
		switch kind, resource := b.Get("type").Str, b.Get("resource"); {
		case kind == "text":
			texts = append(texts, b.Get("text").Str)
		case kind == "resource" && resource.Get("text").Exists():
			name := s.nameOf(resource.Get("uri").Str)
			if _, lines, ok := strings.Cut(resource.Get("uri").Str, "#L"); ok && !strings.Contains(name, "://") { // a selection
				name += "#L" + lines
			}
			texts = append(texts, name)
			prompt.Media = append(prompt.Media, llm.Block{Kind: "text", Name: cmp.Or(name, "untitled"), Text: resource.Get("text").Str})
		case kind == "resource_link", kind == "resource":
			if name := s.nameOf(cmp.Or(b.Get("uri").Str, resource.Get("uri").Str)); strings.Contains(name, "://") {
				texts = append(texts, name)
			} else {
				texts = append(texts, `@"`+name+`"`)
			}
		case kind == "image":
			data, err := base64.StdEncoding.DecodeString(b.Get("data").Str)
			if err != nil {
				return prompt, err
			}
			image, err := picture.Load(data)
			if err != nil {
				return prompt, err
			}
			prompt.Media = append(prompt.Media, llm.Block{Kind: "image", MediaType: image.MediaType, Data: image.Data})
		default:
			return prompt, fmt.Errorf("lathe does not take content of type %q", kind)
		}
	}
	prompt.Text = strings.Join(texts, " ")
	return prompt, nil
}

func (s *session) nameOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	path := paths.FromURL(u)
	if rel, err := filepath.Rel(s.root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func (s *session) request(ctx context.Context, method string, params object) (gjson.Result, error) {
	params["sessionId"] = s.id
	raw, err := acp.SendRequest[json.RawMessage](s.conn, ctx, method, params)
	return gjson.ParseBytes(raw), err
}
