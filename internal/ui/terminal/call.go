package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/text"
)

// How many rows of each kind the scrollback gets. Ctrl+O has the rest.
const (
	runningRows    = 5
	outputRows     = 3
	failureRows    = 6
	ownOutputRows  = 200
	editRows       = 40
	newFileRows    = 10
	fileRows       = 8
	leastTitleRoom = 24
)

// call is a tool call that has not ended.
type call struct {
	protocol.CallStarted
	began time.Time
	tail  string
	// steps counts the calls of its sub-agent, and step is the latest.
	steps int
	step  text.Line
	// edited are the files whose diffs its sub-agent has shown.
	edited []string
	// detached says that only its sub-agent still runs, and outrun that this ended before the call did.
	detached, outrun bool
	// reviewed says that its diff is in the scrollback already, from a prompt.
	reviewed bool
}

func (f *feed) call(id string) *call {
	if i := slices.IndexFunc(f.calls, func(c *call) bool { return c.ID == id }); i >= 0 {
		return f.calls[i]
	}
	return nil
}

// ancestors gives the calls whose sub-agents c is part of, the nearest first.
func (f *feed) ancestors(c *call) (chain []*call) {
	// Ids are the model's, and may repeat between agents.
	for next := f.call(c.Parent); next != nil && !slices.Contains(chain, next); next = f.call(next.Parent) {
		chain = append(chain, next)
	}
	return chain
}

func (f *feed) runsCommand() bool {
	return slices.ContainsFunc(f.calls, func(c *call) bool { return c.Action == "run" && c.Parent == "" })
}

func (f *feed) startCall(e protocol.CallStarted, now time.Time) {
	if e.Action != "external" {
		e.Input = nil // the title and the diff say it better
	}
	c := &call{CallStarted: e, began: now}
	for _, ancestor := range f.ancestors(c) {
		ancestor.steps++
		ancestor.step = c.heading(nil, nil, all)
	}
	f.calls = append(f.calls, c)
}

func (f *feed) drop(c *call) {
	f.calls = slices.DeleteFunc(f.calls, func(other *call) bool { return other == c })
}

func (f *feed) endCall(e protocol.CallEnded) {
	c := f.call(e.ID)
	if c == nil {
		return
	}
	c.detached = e.Detached && !c.outrun
	if !c.detached {
		f.drop(c)
	}
	changes := slices.DeleteFunc(slices.Clone(e.Changes), func(change protocol.Change) bool { return slices.Contains(c.edited, change.Path) })
	r := result{call: c, root: f.root, text: e.Text, summary: e.Summary, failed: e.IsError, diffs: diffsOf(changes), files: e.Files, moreFiles: e.MoreFiles, own: f.ownCommand}
	if len(e.Parts) > 0 {
		r.diffs = retold(c.Title, e.Parts)
	}
	c.tail = ""
	if parent := f.call(c.Parent); parent != nil && len(changes)+len(e.Files) > 0 {
		r.by = parent.Title
	}
	for _, ancestor := range f.ancestors(c) {
		for _, change := range changes {
			ancestor.edited = append(ancestor.edited, change.Path)
		}
	}
	const fileBytes = 128
	ended := entry{draw: r.draw, isCall: true, size: len(c.Title) + len(c.Input) + len(e.Text) + sizeOf(r.diffs) + len(e.Files)*fileBytes}
	if c.Parent != "" {
		ended = nested(ended)
	}
	// Of a sub-agent's work only its edits matter here.
	if c.Quiet && !e.IsError || c.Parent != "" && len(r.diffs)+len(r.files) == 0 {
		f.keep(ended)
	} else {
		f.add(ended)
	}
}

// retold gives the diff of a past edit of a file.
func retold(path string, parts []protocol.Change) []diff.Diff {
	if whole := parts[0]; whole.Created {
		whole.Path = path
		return diffsOf([]protocol.Change{whole})
	}
	return []diff.Diff{diff.OfParts(path, parts)}
}

// heading is a call on one row. The title gives way before the outcome does.
func (c *call) heading(mark, outcome text.Line, width int) text.Line {
	title, _, cut := strings.Cut(c.Title, "\n")
	if cut {
		title += " …"
	}
	row := text.Join(mark, text.S(text.Bold, cmp.Or(c.Label, c.Tool)), text.S(text.Plain, strings.TrimRight(" "+title, " ")))
	if len(outcome) > 0 {
		outcome = text.Join(text.S(text.Muted, " · "), outcome)
	}
	return text.Join(row.Fit(max(width-outcome.Width(), leastTitleRoom)), outcome).Fit(width)
}

func (c *call) live(width int, now time.Time) []text.Line {
	var state []string
	if c.steps > 0 {
		state = append(state, wording.Count(c.steps, "call"))
	}
	if took := now.Sub(c.began); took >= 2*time.Second {
		state = append(state, duration(took))
	}
	rows := []text.Line{c.heading(text.S(text.Accent, "○ "), text.S(text.Muted, strings.Join(state, " · ")), width)}
	if c.steps > 0 {
		rows = append(rows, text.Join(text.S(text.Muted, "  ↳ "), c.step.With(text.Muted)))
	}
	for _, line := range text.Last(text.Output(c.tail), runningRows) {
		rows = append(rows, text.Join(outputMark, text.S(text.Muted, line)))
	}
	return rows
}

// result is a call that has ended.
type result struct {
	*call
	root, text, summary string
	// by is the task of the sub-agent that made the diffs.
	by          string
	diffs       []diff.Diff
	files       []protocol.ChangedFile
	moreFiles   int
	failed, own bool
}

func (r *result) draw(width int, full bool) []text.Line {
	mark := text.S(text.Good, "✓ ")
	outcome := text.S(text.Muted, r.summary)
	named := len(r.diffs) > 1 || r.steps > 0 // a sub-agent's title names no file
	switch {
	case r.failed:
		mark = text.S(text.Bad, "✗ ")
		outcome = text.S(text.Bad, r.summary)
	case r.detached:
		outcome = text.S(text.Muted, "started")
	case len(r.diffs) == 1 && !named:
		outcome = r.diffs[0].Counts()
	case r.summary == "exit code 0":
		outcome = nil
	}
	rows := []text.Line{r.heading(mark, outcome, width)}
	if full && !strings.Contains(rows[0].String(), r.Title) {
		rows = append(rows, verbatim(r.Title, margin, text.Plain, width)...)
	}
	if full && r.Input != nil {
		rows = append(rows, verbatim(string(r.Input), margin, text.Plain, width)...)
	}
	most := editRows
	switch {
	case full:
		most = all
		rows = append(rows, verbatim(strings.Join(text.Output(r.text), "\n"), outputMark, text.Muted, width)...)
	case r.failed && (r.Action != "run" || r.summary == ""): // an error, which is prose
		body := text.Paragraphs(margin, text.Muted, r.text[:min(len(r.text), failureRows*width)], width)
		rows = append(rows, body[:min(len(body), outputRows)]...)
		if len(body) > outputRows {
			rows = append(rows, more("more", width))
		}
	case r.Label != "" && !strings.HasSuffix(rows[0].String(), r.summary): // the user's own answer is never cut
		rows = append([]text.Line{r.heading(mark, nil, width)}, text.Paragraphs(margin, text.Muted, r.summary, width)...)
	case r.Action == "run":
		rows = append(rows, r.briefOutput(width)...)
	case r.reviewed:
		return rows
	case len(r.diffs) == 1 && r.diffs[0].Created:
		most = newFileRows
	}
	rows = append(rows, r.changedFiles(width, full)...)
	if r.by != "" {
		rows = slices.Insert(rows, 0, text.S(text.Muted, r.by).Fit(width))
	}
	return append(rows, text.Indent(diffRows(r.diffs, r.root, named, width-2, most), margin, margin)...)
}

// changedFiles lists what a command changed, with the counts in a column.
func (r *result) changedFiles(width int, full bool) (rows []text.Line) {
	shown := r.files
	if !full && len(shown) > fileRows {
		shown = shown[:fileRows]
	}
	const countsRoom = 12
	column := 0
	for _, f := range shown {
		column = max(column, min(text.Width(short(f.Path, r.root)), width-4-countsRoom))
	}
	for _, f := range shown {
		name := text.S(text.Plain, short(f.Path, r.root)).FitEnd(column).Pad(column + 1)
		rows = append(rows, text.Join(text.S(text.Muted, "  ± "), name, diff.Brief(f)).Fit(width))
	}
	if len(rows) == 0 {
		return nil
	}
	summary := wording.Count(len(r.files), "file") + " changed"
	if left := len(r.files) + r.moreFiles - len(shown); left > 0 {
		summary = fmt.Sprintf("and %d more", left)
	}
	return append(rows, text.S(text.Muted, "    "+summary+keyHint("app:review", "reviews")).Fit(width))
}

// briefOutput gives the end of what a command wrote or, if it failed, the part that holds its error.
func (r *result) briefOutput(width int) (rows []text.Line) {
	// The note that tells the model the exit code says no more than the heading does.
	lines := text.Output(strings.TrimSuffix(r.text, "["+r.summary+"]"))
	most := outputRows
	if r.own {
		most = ownOutputRows
	} else {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
		if r.failed {
			most = failureRows
		}
	}
	from, later := len(lines)-most, 0
	if r.failed && !r.own && from > 1 {
		if at := errorAt(lines); at >= 0 && at < from {
			from = max(at-1, 0)
			later = len(lines) - from - most
		}
	}
	lines = lines[:len(lines)-later]
	if from > 1 {
		rows = append(rows, more(wording.Count(from, "earlier line"), width))
		lines = lines[from:]
	}
	if r.own {
		return append(rows, verbatim(strings.Join(lines, "\n"), outputMark, text.Plain, width)...)
	}
	for _, line := range lines {
		rows = append(rows, text.Join(outputMark, text.S(text.Muted, line)).Fit(width))
	}
	if later > 0 {
		rows = append(rows, more(wording.Count(later, "later line"), width))
	}
	return rows
}

// verbatim shows every character of s.
func verbatim(s string, mark text.Line, style text.Style, width int) (rows []text.Line) {
	for line := range strings.Lines(s) {
		rows = append(rows, text.S(style, strings.TrimSuffix(line, "\n")).Fold(width-mark.Width())...)
	}
	return text.Indent(rows, mark, mark)
}
