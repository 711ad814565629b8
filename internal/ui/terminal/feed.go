package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/markdown"
	"lathe/internal/ui/terminal/text"
)

// keptBytes bounds what is kept for Ctrl+O. The oldest goes first.
const keptBytes = 6 << 20

// feed turns events into finished rows, and holds what is still in progress.
type feed struct {
	root  string
	width int
	// links says that the paths in finished rows are to be links.
	links    bool
	finished []text.Line
	// begun says that something has been shown, and packed that it was a call on one row.
	begun, packed bool

	entries []entry
	size    int
	dropped bool

	// streamed says that the current reply came as deltas, and so is shown already.
	streamed bool
	block    *block
	calls    []*call
	retry    protocol.Retrying
	retryAt  time.Time
	// ownCommand says that the turn is a command line of the user's.
	ownCommand bool
}

// block is the part of a reply that is streaming.
type block struct {
	kind      llm.Kind
	tool      string
	began     time.Time
	text      strings.Builder
	markdown  markdown.Stream
	shown     bool
	arguments arguments
}

func (f *feed) show(event protocol.Event, now time.Time) {
	switch e := event.(type) {
	case protocol.Opened:
		f.open(e, now)
	case protocol.Said:
		f.ownCommand = e.Shell
		f.add(said(e))
	case protocol.Delta:
		f.retryAt = (time.Time{})
		if e.Parent == "" {
			f.grow(e, now)
		}
	case protocol.Replied:
		f.replied(e, now)
	case protocol.Retrying:
		f.retry, f.retryAt = e, now.Add(e.Wait)
		if e.Parent == "" && f.streamed {
			f.endBlock(now)
			f.streamed = false
			f.add(warning("That reply broke off, and will be asked for again: " + e.Reason))
		}
	case protocol.CallStarted:
		f.startCall(e, now)
	case protocol.CallProgress:
		if c := f.call(e.ID); c != nil {
			c.tail = e.Tail
		}
	case protocol.CallEnded:
		f.endCall(e)
	case protocol.Notice:
		if c := f.call(e.Ends); c != nil && c.detached {
			f.drop(c)
		} else if c != nil {
			c.outrun = true
		}
		if e.Warning {
			f.add(warning(e.Text))
		} else {
			f.add(note(text.S(text.Muted, "· "), text.Muted, e.Text))
		}
	case protocol.Compacted:
		f.show(protocol.Notice{Text: fmt.Sprintf("Summarised the conversation: %s → %s tokens.", compact(e.Before), compact(e.After))}, now)
	case protocol.Output:
		f.add(output(e, f.root))
	case protocol.TurnEnded:
		f.settle(now)
		if e.Outcome == protocol.Interrupted {
			f.add(note(text.S(text.Warn, "■ "), text.Muted, "Stopped. What was done is kept."))
		} else if e.Outcome != protocol.Done {
			f.add(note(text.S(text.Bad, "✗ "), text.Bad, cmp.Or(e.Error, string(e.Outcome))))
		}
	}
}

func (f *feed) open(e protocol.Opened, now time.Time) {
	// Only a switch of conversation comes after a prompt.
	if slices.ContainsFunc(f.entries, func(e entry) bool { return e.fromUser }) {
		f.entries, f.size, f.dropped = nil, 0, false
		heading := "Resumed"
		if len(e.History) == 0 {
			heading = "New conversation"
		}
		f.add(note(text.S(text.Muted, "── "), text.Muted, heading))
	}
	for _, past := range e.History {
		f.show(past, now)
	}
}

func (f *feed) grow(e protocol.Delta, now time.Time) {
	switch b := f.block; {
	case e.Phase == llm.BlockBegins:
		f.endBlock(now)
		f.block = &block{kind: e.Block.Kind, tool: e.Block.Name, began: now}
		f.streamed = true
	case e.Phase != llm.BlockGrows || b == nil:
		f.endBlock(now)
	case b.kind == "call":
		b.arguments.write(e.Text)
	default:
		b.text.WriteString(e.Text)
		if b.kind == "text" {
			f.stream(b.markdown.Write(e.Text, f.width-2))
		}
	}
}

// stream finishes rows of the streaming text.
func (f *feed) stream(rows []text.Line) {
	if len(rows) > 0 {
		f.finished = append(f.finished, f.block.set(rows)...)
		f.block.shown, f.begun, f.packed = true, true, false
	}
}

// set indents rows of the block, and opens it if they are its first.
func (b *block) set(rows []text.Line) []text.Line {
	if b.shown || len(rows) == 0 {
		return text.Indent(rows, margin, margin)
	}
	return slices.Insert(text.Indent(rows, replyMark, margin), 0, nil)
}

func (f *feed) endBlock(now time.Time) {
	switch b := f.block; {
	case b == nil:
	case b.kind == "text":
		f.stream(b.markdown.Close(f.width - 2))
		f.keep(reply(b.text.String()))
	case b.kind == "reasoning":
		f.add(thought(b.text.String(), now.Sub(b.began)))
	}
	f.block = nil
}

func (f *feed) replied(e protocol.Replied, now time.Time) {
	streamed := e.Parent == "" && f.streamed
	if e.Parent == "" {
		f.endBlock(now)
		f.streamed = false
	}
	for _, b := range e.Blocks {
		switch {
		case streamed:
		case b.Kind == "text" && e.Parent != "":
			f.keep(nested(reply(b.Text)))
		case b.Kind == "text":
			f.add(reply(b.Text))
		case b.Kind == "reasoning" && e.Parent == "":
			f.add(thought(b.Text, 0))
		}
	}
}

// settle ends whatever is in progress.
func (f *feed) settle(now time.Time) {
	f.endBlock(now)
	f.streamed, f.retryAt = false, time.Time{}
	f.calls = nil
}

// add shows an entry, and keeps it.
func (f *feed) add(e entry) {
	f.print(e.draw(f.width, false), e.isCall)
	f.keep(e)
}

// print finishes rows, after a blank one unless they join a run of calls.
func (f *feed) print(rows []text.Line, isCall bool) {
	if len(rows) == 0 {
		return
	}
	if f.begun && (!f.packed || !isCall) {
		f.finished = append(f.finished, nil)
	}
	f.finished = append(f.finished, rows...)
	f.begun, f.packed = true, isCall && len(rows) == 1
}

func (f *feed) keep(e entry) {
	const overhead = 300
	e.size += overhead
	for f.entries, f.size = append(f.entries, e), f.size+e.size; f.size > keptBytes && len(f.entries) > 1; {
		f.size, f.dropped = f.size-f.entries[0].size, true
		f.entries[0] = entry{}
		f.entries = f.entries[1:]
	}
}

// take gives the finished rows, once.
func (f *feed) take() (rows []text.Line) {
	rows, f.finished = f.finished, nil
	if f.links {
		for i, row := range rows {
			rows[i] = row.LinkFiles(f.root)
		}
	}
	return rows
}

// live draws what is in progress.
func (f *feed) live(now time.Time) (rows []text.Line) {
	b := f.block
	if b != nil && b.kind == "text" {
		for _, row := range b.set(b.markdown.Pending(f.width - 2)) {
			rows = append(rows, row.Fold(f.width)...)
		}
	}
	var work []text.Line
	for _, c := range f.calls {
		if f.call(c.Parent) == nil { // a sub-agent's calls show under its own, if that still runs
			work = append(work, c.live(f.width, now)...)
		}
	}
	if b != nil && b.kind == "call" {
		work = append(work, b.arguments.view(b.tool, f.root, f.width)...)
	} else if b != nil && b.kind == "reasoning" {
		const recent = 600
		thinking := b.text.String()
		thinking = strings.Join(strings.Fields(strings.ToValidUTF8(thinking[max(len(thinking)/recent-1, 0)*recent:], "")), " ")
		work = append(work, text.Indent(text.Last(text.Paragraphs(nil, text.Muted|text.Italic, thinking, f.width-2), 2), thoughtMark, margin)...)
	}
	if len(work) > 0 && (len(rows) > 0 || !f.packed) {
		rows = append(rows, nil)
	}
	return append(rows, work...)
}
