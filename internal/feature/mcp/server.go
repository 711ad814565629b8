package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/llm"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

const (
	// handshakeRevision is the newest revision that begins with "initialize".
	handshakeRevision = "2025-11-25"
	// mostRestarts bounds the restarts in a row of a server that lasts under a minute.
	mostRestarts = 5
	// mostListed bounds each of a server's lists.
	mostListed = 5000
)

// server keeps one server connected.
type server struct {
	Config
	hub *Hub
	// prefix starts the full name of each of its tools and prompts.
	prefix string
	// progress holds, by its token, the function that shows a running call's progress.
	progress sync.Map
	// listing is held while lists are fetched, so that the last to be fetched is kept.
	listing sync.Mutex

	mu   sync.Mutex
	now  *standing
	stop context.CancelFunc
}

// standing is a server's state at one time. It never changes; over is closed once it is replaced.
type standing struct {
	state string
	err   error
	// lost says that it was connected once, so another try is worthwhile.
	lost    bool
	session *sdk.ClientSession
	tools   []remoteTool
	prompts []*sdk.Prompt
	// relist fetches the lists again, for as long as the session lasts.
	relist func()
	over   chan struct{}
}

type remoteTool struct {
	*sdk.Tool
	full string
}

func (s *server) standing() *standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// stand replaces the standing, unless the attempt that ctx belongs to is over.
func (s *server) stand(ctx context.Context, next standing) {
	s.mu.Lock()
	current := ctx.Err() == nil
	if current {
		close(s.now.over)
		next.over = make(chan struct{})
		s.now = &next
	}
	s.mu.Unlock()
	if current {
		s.hub.Changed()
	}
}

// settled waits for the server to be anything but pending.
func (s *server) settled(ctx context.Context) (*standing, error) {
	s.hub.Start()
	for {
		now := s.standing()
		if now.state != Pending {
			return now, nil
		}
		select {
		case <-now.over:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-s.hub.life.Done():
			return nil, context.Canceled
		}
	}
}

// ready waits for a session, or says why there is none.
func (s *server) ready(ctx context.Context) (*standing, error) {
	if now := s.standing(); now.state == Failed && now.lost {
		s.restart(false)
	}
	now, err := s.settled(ctx)
	if err == nil && now.err != nil {
		err = fmt.Errorf("the MCP server %s is not connected: %w", s.Name, now.err)
	}
	return now, err
}

func (s *server) restart(signIn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
	}
	if s.hub.life.Err() != nil {
		return
	}
	ctx, stop := context.WithCancel(s.hub.life)
	lost := s.now.lost
	close(s.now.over)
	s.now = &standing{state: Pending, over: make(chan struct{})}
	s.stop = stop
	s.hub.running.Go(func() { s.keep(ctx, signIn, lost) })
}

// retire stops a server that the settings no longer have, and tells whoever waits for it.
func (s *server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
	}
	close(s.now.over)
	s.now = &standing{state: Failed, err: errors.New("it is no longer configured"), over: make(chan struct{})}
}

func (s *server) sameAs(c Config) bool {
	sameOptions := s.plugin == nil || c.plugin == nil || maps.Equal(s.plugin.Values, c.plugin.Values)
	return s.Name == c.Name && s.Source == c.Source && s.Off == c.Off && sameOptions && bytes.Equal(llm.JSON(s.Config), llm.JSON(c))
}

// keep connects the server, and again whenever it goes away.
func (s *server) keep(ctx context.Context, signIn, lost bool) {
	if s.Off {
		s.stand(ctx, standing{state: Disabled, err: errors.New("it is turned off")})
		return
	}
	var err error
	for restarts := 0; ; restarts++ {
		var l *link
		if l, err = s.connect(ctx, signIn); err != nil {
			break
		}
		began := time.Now()
		ended := make(chan struct{})
		go func() {
			_ = l.session.Wait() // what the server last wrote says more
			close(ended)
		}()
		select {
		case <-ended:
		case <-ctx.Done():
		}
		s.stand(ctx, standing{state: Pending})
		l.close()
		if ctx.Err() != nil {
			return
		}
		lost = true
		if time.Since(began) > time.Minute {
			restarts = 0
		}
		if restarts == mostRestarts {
			err = l.explain(fmt.Errorf("it stopped %d times in a row", restarts+1))
			lost = false
			break
		}
		s.hub.Notice(fmt.Sprintf("The MCP server %s stopped, and is being started again.", s.Name))
	}
	if ctx.Err() != nil {
		return
	}
	state := Failed
	if errors.Is(err, errSignIn) {
		state, err = NeedsAuth, s.signInAdvice()
	}
	if !signIn { // whoever asked for that is given the error
		s.hub.Notice(fmt.Sprintf("The MCP server %s is not connected: %v", s.Name, err))
	}
	s.stand(ctx, standing{state: state, err: err, lost: lost})
}

func (s *server) signInAdvice() error {
	return fmt.Errorf("it needs the user to sign in, with `/mcp login %[1]s` or `lathe mcp login %[1]s`", s.Name)
}

// opening is one way to begin a session.
type opening struct {
	// revision is that of the protocol, or "" for the newest.
	revision string
	sse      bool
}

// connect opens a session and lists what it offers.
func (s *server) connect(ctx context.Context, signIn bool) (*link, error) {
	if err := s.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Source, err)
	}
	limit := s.hub.startTimeout()
	if signIn {
		limit += signInTime
	}
	// A transport may live by the context that it was connected with, so that one has no deadline.
	starting, abort := context.WithCancel(ctx)
	deadline := time.AfterFunc(limit, abort)
	defer deadline.Stop()
	try := func(way opening) (*link, error) {
		l, err := s.open(starting, way, signIn)
		if err != nil {
			return nil, err
		}
		l.session, err = s.client(ctx).Connect(starting, l.transport, &sdk.ClientSessionOptions{ProtocolVersion: way.revision})
		if err == nil {
			err = s.list(starting, l.session)
		}
		if err == nil {
			return l, nil
		}
		if starting.Err() == nil {
			err = l.cause(err)
		}
		l.close()
		if starting.Err() != nil {
			err = fmt.Errorf("it did not answer within %s (MCP_TIMEOUT)", limit)
		}
		return l, s.explainVariables(l.explain(err))
	}
	if s.Transport != nil || s.Type == "sse" {
		return try(opening{revision: handshakeRevision, sse: s.Type == "sse"})
	}
	l, err := try(opening{})
	switch {
	case err == nil || l == nil || starting.Err() != nil:
	case s.URL == "": // some older servers hang up on the newer opening
		return try(opening{revision: handshakeRevision})
	case l.session == nil && l.refusedPost():
		// If it has no SSE either, the first refusal says more.
		if older, err := try(opening{revision: handshakeRevision, sse: true}); err == nil {
			return older, nil
		}
	}
	return l, err
}

func (s *server) client(ctx context.Context) *sdk.Client {
	relist := func(session *sdk.ClientSession) {
		go func() {
			if now, err := s.settled(ctx); err == nil && now.session == session {
				now.relist()
			}
		}()
	}
	o := &sdk.ClientOptions{
		ToolListChangedHandler:   func(_ context.Context, r *sdk.ToolListChangedRequest) { relist(r.Session) },
		PromptListChangedHandler: func(_ context.Context, r *sdk.PromptListChangedRequest) { relist(r.Session) },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			if show, ok := s.progress.Load(fmt.Sprint(r.Params.ProgressToken)); ok {
				show.(func(string))(cmp.Or(r.Params.Message, fmt.Sprintf("%g of %g", r.Params.Progress, r.Params.Total)))
			}
		},
	}
	if s.hub.Ask != nil {
		o.ElicitationHandler = s.elicit
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "lathe", Version: s.hub.Version}, o)
	client.AddRoots(&sdk.Root{URI: paths.URL(s.hub.Settings.Config().Dirs.Root).String()}) //nolint:staticcheck // older servers find the project by it
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if method == "server/discover" && s.URL == "" { // an older server may say nothing to it
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, s.hub.startTimeout()/3)
				defer cancel()
			}
			return next(ctx, method, r)
		}
	})
	return client
}

func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	next := standing{state: Connected, session: session}
	next.relist = func() { _ = s.list(ctx, session) } // if that fails, the old lists stand
	tools, err := collect(session.Tools(ctx, nil))
	if _, refused := errors.AsType[*jsonrpc.Error](err); err != nil && (!refused || offers(session).Tools != nil) {
		return fmt.Errorf("list its tools: %w", err)
	}
	taken := map[string]bool{}
	for _, t := range tools {
		full := s.prefix + tool.CleanName(t.Name)
		for n := 2; taken[full]; n++ {
			full = fmt.Sprintf("%s%s_%d", s.prefix, tool.CleanName(t.Name), n)
		}
		next.tools = append(next.tools, remoteTool{t, full})
		taken[full] = true
	}
	if offers(session).Prompts != nil {
		next.prompts, _ = collect(session.Prompts(ctx, nil)) // its tools work without them
	}
	s.stand(ctx, next)
	return ctx.Err()
}

// listedAgain fetches a connected server's lists afresh, and gives its standing then.
func (s *server) listedAgain(ctx context.Context, now *standing) *standing {
	done := make(chan struct{})
	go func() {
		defer close(done)
		now.relist()
	}()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(s.hub.startTimeout()):
	}
	return s.standing()
}

func offers(session *sdk.ClientSession) *sdk.ServerCapabilities {
	return cmp.Or(session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
}

func collect[T any](items iter.Seq2[*T, error]) (all []*T, err error) {
	for item, err := range items {
		if err != nil || len(all) == mostListed {
			return all, err
		}
		all = append(all, item)
	}
	return slices.DeleteFunc(all, func(item *T) bool { return item == nil }), nil
}
