// Package headless is the front end for scripts and programs: `lathe -p`, and
// the line protocol of the Agent SDKs.
package headless

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Format is how results are written.
type Format string

// The formats.
const (
	Text       Format = "text"
	JSON       Format = "json"
	StreamJSON Format = "stream-json"
	// Live is the text of each reply as it arrives, for a person to read.
	Live Format = "live"
)

// Options say what to write, and where.
type Options struct {
	Format Format
	// Verbose shows every call with its arguments and result.
	Verbose bool
	// Partial adds the deltas of a reply to stream-json, and Replay the user's messages.
	Partial, Replay bool
	Stdout, Stderr  io.Writer
	// Terminal says that Stdout is one, so that control characters must not reach it.
	Terminal bool
}

// Unfinished is the error for a turn that was not done.
type Unfinished struct {
	Outcome protocol.Outcome
	Reason  string
}

func (u *Unfinished) Error() string { return u.Reason }

// Run works one prompt through, and closes the session. The error says why the turn was not done.
func Run(ctx context.Context, session protocol.Session, prompt string, o Options) error {
	p := newPrinter(session, o)
	result := session.Submit(protocol.Prompt{Text: prompt})
	ended := make(chan struct{})
	closed := make(chan error, 1)
	if result != nil {
		close(ended)
	}
	go func() {
		select {
		case <-ended:
		case <-ctx.Done():
		}
		closed <- session.Close()
	}()
	for event := range session.Events() {
		p.print(event)
		if end, ok := event.(protocol.TurnEnded); ok {
			if end.Outcome != protocol.Done {
				result = &Unfinished{end.Outcome, end.Error}
			}
			close(ended)
		}
	}
	if err := <-closed; result == nil {
		result = errors.Join(err, p.err, context.Cause(ctx))
	}
	return result
}

// printer writes events in the chosen format.
type printer struct {
	Options
	translator translator
	kept       []object // for the json format, which is one value
	// lineOpen says that Live has written part of a line.
	lineOpen bool
	// diffs are those that a slash command has shown in this turn.
	diffs string
	err   error
}

func newPrinter(session protocol.Session, o Options) *printer {
	return &printer{Options: o, translator: translator{session: session, partial: o.Partial && o.Format == StreamJSON, replay: o.Replay}}
}

func (p *printer) print(event protocol.Event) {
	p.progress(event)
	if p.Format == Live {
		p.printLive(event)
		return
	}
	event = p.withDiffs(event)
	end, ended := event.(protocol.TurnEnded)
	if p.Format == Text {
		if text := end.Text; ended && end.Outcome == protocol.Done {
			if end.Structured != nil {
				text = string(end.Structured)
			}
			if p.Terminal {
				text = textfile.Inert(text)
			}
			p.write([]byte(strings.TrimRight(text, "\n")))
		}
		return
	}
	for _, message := range p.translator.translate(event) {
		switch {
		case p.Format == StreamJSON, ended && !p.Verbose:
			p.write(jsonLine(message))
		case p.Verbose:
			p.kept = append(p.kept, message)
			if ended {
				p.write(jsonLine(p.kept))
			}
		}
	}
}

// withDiffs adds the changes that a slash command shows to its turn's result, which is all that a script reads.
func (p *printer) withDiffs(event protocol.Event) protocol.Event {
	switch e := event.(type) {
	case protocol.Output:
		for _, change := range e.Changes {
			name := strings.TrimPrefix(change.Path, p.translator.session.Status().Root+"/")
			p.diffs += udiff.Unified("a/"+name, "b/"+name, change.Old, change.New)
		}
	case protocol.TurnEnded:
		if p.diffs != "" {
			e.Text, p.diffs = e.Text+"\n\n"+p.diffs, ""
			return e
		}
	}
	return event
}

// printLive ignores a failed write, since the answer is in the history as well.
func (p *printer) printLive(event protocol.Event) {
	switch e := event.(type) {
	case protocol.Delta:
		if e.Phase == llm.BlockGrows && e.Block.Kind == llm.KindText {
			_, _ = io.WriteString(p.Stdout, textfile.Inert(e.Text))
			p.lineOpen = !strings.HasSuffix(e.Text, "\n")
		}
	case protocol.Retrying, protocol.TurnEnded:
		if p.lineOpen {
			_, _ = io.WriteString(p.Stdout, "\n")
		}
		p.lineOpen = false
	}
}

// jsonLine escapes Unicode's line and paragraph separators too, since readers such as Node's readline end a line at them.
func jsonLine(value any) []byte {
	line := bytes.ReplaceAll(llm.JSON(value), []byte("\u2028"), []byte(`\u2028`))
	return bytes.ReplaceAll(line, []byte("\u2029"), []byte(`\u2029`))
}

func (p *printer) write(line []byte) {
	if _, err := p.Stdout.Write(append(line, '\n')); err != nil && p.err == nil {
		p.err = fmt.Errorf("cannot write the result: %w", err)
	}
}

// progress tells a person what is going on, on stderr.
func (p *printer) progress(event protocol.Event) {
	say := func(format string, args ...any) {
		_, _ = fmt.Fprintln(p.Stderr, textfile.Inert(fmt.Sprintf(format, args...)))
	}
	verbose := p.Verbose && p.Format == Text
	switch e := event.(type) {
	case protocol.Notice:
		say("lathe: %s", e.Text)
	case protocol.Retrying:
		say("lathe: %s. Retrying in %s (try %d of %d).", strings.TrimRight(e.Reason, "."), e.Wait.Round(10*time.Millisecond), e.Try, e.Tries)
	case protocol.Compacted:
		say("lathe: Summarised the conversation, from %d tokens to %d.", e.Before, e.After)
	case protocol.Replied:
		for _, b := range e.Blocks {
			if verbose && b.Text != "" && (b.Kind == "reasoning" || b.Kind == "text" && e.Stop == "tool_use") {
				say("%s", b.Text)
			}
		}
	case protocol.CallStarted:
		if verbose {
			say("> %s %s [%s]", e.Tool, e.Input, e.ID)
		}
	case protocol.CallEnded:
		label := "result"
		if e.IsError {
			label = "error"
		}
		if verbose {
			say("< %s [%s]\n  %s", label, e.ID, strings.ReplaceAll(strings.TrimRight(e.Text, "\n"), "\n", "\n  "))
		}
	case protocol.TurnEnded:
		for _, d := range e.Denials {
			say("lathe: %s was denied: %s", d.Tool, d.Reason)
		}
		if verbose {
			status := p.translator.session.Status()
			cost := "unknown"
			if dollars, known := status.Cost(); known {
				cost = fmt.Sprintf("$%.4f", dollars)
			}
			say("lathe: %s, %d tokens in, %d out, cost %s. Conversation %s.", wording.Count(e.Steps, "turn"), e.Usage.Prompt(), e.Usage.Output, cost, status.Conversation)
		}
	}
}
