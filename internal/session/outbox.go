package session

import (
	"context"
	"slices"
	"sync"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Events implements protocol.Session.
func (s *Session) Events() <-chan protocol.Event { return s.out.events }

// Emit implements agent.Session. lathe's own words may quote a hook, a server or a file, so they are masked.
func (s *Session) Emit(event protocol.Event) {
	switch e := event.(type) {
	case protocol.Notice:
		e.Text = s.mask(e.Text)
		event = e
	case protocol.Output:
		e.Markdown = s.mask(e.Markdown)
		for i, change := range e.Changes {
			e.Changes[i].Old, e.Changes[i].New = s.mask(change.Old), s.mask(change.New)
		}
		event = e
	case protocol.Handled:
		e.Error = s.mask(e.Error)
		event = e
	}
	s.out.push(event)
}

func (s *Session) mask(text string) string {
	if main := s.Main(); main != nil {
		return main.Gate.Mask(text)
	}
	return text // before Start, notices are about the settings alone
}

// Warn tells the user of a problem.
func (s *Session) Warn(text string) { s.Emit(protocol.Notice{Text: text, Warning: true}) }

// WarnOnce implements agent.Session.
func (s *Session) WarnOnce(text string) { s.warnOnce(text) }

// Pace implements agent.Session.
func (s *Session) Pace(ctx context.Context) { s.out.pace(ctx) }

const (
	// readyEvents wait in the channel. Those after them wait in the backlog, where they can be joined.
	readyEvents = 256
	// With a backlog of mostBacklog events, agents make no further request until it is gone.
	mostBacklog = 1024
	// mostJoinedBytes bounds a delta that is made of several, and so the cost of joining.
	mostJoinedBytes = 16 << 10
)

// outbox carries events to the front end in order, and takes one without ever waiting.
type outbox struct {
	events chan protocol.Event

	mu      sync.Mutex
	backlog []protocol.Event
	// drained is set while a goroutine sends the backlog on, and closed when it has.
	drained        chan struct{}
	opened, closed bool
}

func newOutbox() *outbox { return &outbox{events: make(chan protocol.Event, readyEvents)} }

// open lets events out, starting with these.
func (o *outbox) open(first ...protocol.Event) {
	o.mu.Lock()
	early := o.backlog
	o.backlog, o.opened = nil, true
	defer o.mu.Unlock()
	for _, event := range slices.Concat(first, early) {
		o.add(event)
	}
}

func (o *outbox) push(event protocol.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.add(event)
	}
}

func (o *outbox) add(event protocol.Event) {
	if o.opened && o.drained == nil {
		select {
		case o.events <- event:
			return
		default:
			o.drained = make(chan struct{})
			go o.drain()
		}
	}
	o.backlog = join(o.backlog, event)
}

func (o *outbox) drain() {
	for {
		event, more := o.next()
		if !more {
			return
		}
		o.events <- event
	}
}

func (o *outbox) next() (event protocol.Event, more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.backlog) > 0 {
		event, o.backlog[0] = o.backlog[0], nil
		o.backlog = o.backlog[1:]
		return event, true
	}
	close(o.drained)
	o.backlog, o.drained = nil, nil
	if o.closed {
		close(o.events)
	}
	return nil, false
}

func (o *outbox) pace(ctx context.Context) {
	o.mu.Lock()
	behind, drained := len(o.backlog) >= mostBacklog, o.drained
	o.mu.Unlock()
	if behind {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
}

// close closes the channel once the backlog has been read.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.drained == nil {
		close(o.events)
	}
}

// join adds an event to a backlog. A delta goes on from its neighbour, and a
// status or a call's progress replaces the one that it outdates.
func join(backlog []protocol.Event, event protocol.Event) []protocol.Event {
	if delta, ok := event.(protocol.Delta); ok && len(backlog) > 0 {
		if last, ok := backlog[len(backlog)-1].(protocol.Delta); ok && continues(last, delta) {
			last.Text += delta.Text
			backlog[len(backlog)-1] = last
			return backlog
		}
	}
	if key, replaces := snapshotKey(event); replaces {
		for i, earlier := range slices.Backward(backlog) {
			earlierKey, isSnapshot := snapshotKey(earlier)
			if !isSnapshot {
				break // whoever reads that event may rely on the snapshots before it
			}
			if earlierKey == key {
				backlog[i] = event
				return backlog
			}
		}
	}
	return append(backlog, event)
}

func continues(last, next protocol.Delta) bool {
	sameBlock := last.Parent == next.Parent && last.Index == next.Index
	return sameBlock && last.Phase == llm.BlockGrows && next.Phase == llm.BlockGrows && len(last.Text) < mostJoinedBytes
}

// snapshotKey names what an event gives the whole latest state of, if it is of that kind.
func snapshotKey(event protocol.Event) (key string, ok bool) {
	switch e := event.(type) {
	case protocol.StatusChanged:
		return "", true
	case protocol.CallProgress:
		return e.Parent + "/" + e.ID, true
	default:
		return "", false
	}
}
