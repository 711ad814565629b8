// Package transcript reads and writes conversations in the format that Claude Code keeps them in.
package transcript

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// Kind says what an Entry is.
type Kind int

// The kinds.
const (
	Prompt  Kind = iota // a message of the user's
	Context             // what was put in for the model, such as a skill's text
	Reply
	Result
	Summary // stands in for all that came before it
)

// Entry is one step of a conversation.
type Entry struct {
	Kind Kind
	// ID is the message's, or for a Result its call's.
	ID      string
	At      time.Time
	Model   string
	Blocks  []llm.Block
	IsError bool
}

// Transcript is the branch of a conversation that was last worked on. Each call is followed by its result, if it has one.
type Transcript struct {
	Title   string
	Entries []Entry
	// Torn counts the rows that could not be read, and Unknown names the types of those that mean nothing here.
	Torn    int
	Unknown []string
}

// bookkeeping are the types of row that hold no part of the conversation.
const bookkeeping = ` progress summary file-history-snapshot file-history-delta queue-operation cost-state mode permission-mode pr-link tag
	agent-name agent-color agent-setting atis-latch attribution-snapshot content-replacement worktree-state `

const mostRowBytes = 1 << 30

// row is a line that has a place in the tree of messages.
type row struct {
	kind, id, parent string
	at               time.Time
	// index is its place among the rows.
	index int
	// message is a user's or an assistant's, and preserved the ids that a compaction kept.
	message           gjson.Result
	preserved         []string
	isMeta, isSummary bool
	reply             *[]*row
}

type reader struct {
	Transcript
	rows []*row
	byID map[string]*row
	leaf string
	// replies gathers the rows of each reply, since each block has one, and results holds each call's.
	replies map[string]*[]*row
	results map[string]Entry
	// told holds the ids of the rows and calls that have an entry.
	told map[string]bool
}

// Read reads a whole transcript.
func Read(in io.Reader) (*Transcript, error) {
	r := reader{byID: map[string]*row{}, replies: map[string]*[]*row{}, results: map[string]Entry{}, told: map[string]bool{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 256<<10), mostRowBytes)
	for lines.Scan() {
		r.take(bytes.Trim(lines.Bytes(), "\x00 \t\r\ufeff"))
	}
	r.retell(r.branch())
	if first := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.Kind != Context }); first >= 0 && r.Entries[first].Kind == Reply {
		missing := Entry{Kind: Prompt, ID: "start", At: r.Entries[first].At, Blocks: []llm.Block{llm.Text("(The start of this conversation is missing.)")}}
		r.Entries = slices.Insert(r.Entries, first, missing)
	}
	return &r.Transcript, lines.Err()
}

func (r *reader) take(line []byte) {
	if len(line) == 0 {
		return
	}
	if !gjson.ValidBytes(line) || line[0] != '{' {
		r.Torn++
		return
	}
	fields := gjson.ParseBytes(line).Map()
	kind := fields["type"].Str
	switch {
	case kind == "last-prompt" && r.byID[fields["leafUuid"].Str] != nil:
		r.leaf = fields["leafUuid"].Str
	case kind == "custom-title" || kind == "ai-title" && r.Title == "":
		r.Title = strings.Clone(fields["customTitle"].Str + fields["aiTitle"].Str)
	case slices.Contains([]string{"user", "assistant", "attachment", "system", "last-prompt", "ai-title"}, kind):
	case strings.HasPrefix(kind, "api-request") || slices.Contains(strings.Fields(bookkeeping), kind):
	case !slices.Contains(r.Unknown, kind):
		r.Unknown = append(r.Unknown, kind)
	}
	if id := fields["uuid"].Str; id != "" && r.byID[id] == nil && !fields["isSidechain"].Bool() {
		r.addRow(fields)
	}
}

func (r *reader) addRow(fields map[string]gjson.Result) {
	// Most lines are of no use but for their place, so nothing keeps a hold on them.
	text := func(name string) string { return strings.Clone(fields[name].Str) }
	one := &row{kind: text("type"), id: text("uuid"), parent: text("parentUuid"), index: len(r.rows)}
	one.at = fields["timestamp"].Time()
	one.isMeta = fields["isMeta"].Bool()
	one.isSummary = fields["isCompactSummary"].Bool()
	r.rows = append(r.rows, one)
	r.byID[one.id] = one
	switch {
	case one.kind == "user":
		one.message = gjson.Parse(strings.Clone(fields["message"].Raw))
		r.leaf = one.id
		r.noteResults(one)
	case one.kind == "assistant" && !fields["isApiErrorMessage"].Bool():
		one.message, r.leaf = fields["message"], one.id
		r.joinReply(one)
	case fields["attachment"].Get("type").Str == "queued_command": // what the user typed during a turn
		one.kind = "user"
		one.message = fields["attachment"].Get(`{"content":prompt}`)
	case fields["subtype"].Str == "compact_boundary":
		one.parent = text("logicalParentUuid")
		if one.parent == "" && one.index > 0 {
			one.parent = r.rows[one.index-1].id
		}
		for _, id := range fields["compactMetadata"].Get("preservedMessages.uuids").Array() {
			one.preserved = append(one.preserved, id.Str)
		}
	}
}

func (r *reader) noteResults(one *row) {
	answers := false
	for _, block := range one.message.Get("content").Array() {
		if block.Get("type").Str == "tool_result" {
			id := block.Get("tool_use_id").Str
			r.results[id] = Entry{Kind: Result, ID: id, At: one.at, Blocks: contentOf(block.Get("content")), IsError: block.Get("is_error").Bool()}
			answers = true
		}
	}
	if !answers && !one.isMeta { // some gateways give every reply the same id
		clear(r.replies)
	}
}

func (r *reader) joinReply(one *row) {
	id := one.message.Get("id").Str
	if r.replies[id] == nil || id == "" {
		r.replies[id] = new([]*row)
	}
	one.reply = r.replies[id]
	*one.reply = append(*one.reply, one)
}

// branch gives the rows that lead to the leaf, oldest first. A parent that is lost is taken to be the row before.
func (r *reader) branch() (rows []*row) {
	visited := map[*row]bool{}
	for at := r.byID[r.leaf]; at != nil && !visited[at]; {
		rows, visited[at] = append(rows, at), true
		parent := r.byID[at.parent]
		if (parent == nil || visited[parent]) && at.parent != "" && at.index > 0 {
			parent = r.rows[at.index-1]
		}
		at = parent
	}
	slices.Reverse(rows)
	return rows
}

// retell turns rows into entries. What a compaction kept is told after its summary, which is where the model had it.
func (r *reader) retell(rows []*row) {
	var kept []*row
	for i, one := range rows {
		if one.preserved != nil {
			kept = nil
			for _, id := range one.preserved {
				if r.byID[id] != nil {
					kept = append(kept, r.byID[id])
				}
			}
		}
		before := len(r.Entries)
		r.tell(one, rows[i+1:])
		summarised := len(r.Entries) > before && r.Entries[before].Kind == Summary // one with no text replaces nothing
		if summarised && len(kept) > 0 {
			clear(r.told)
			for j, again := range kept {
				r.tell(again, kept[j+1:])
			}
			kept = nil
		}
	}
}

func (r *reader) tell(one *row, later []*row) {
	switch {
	case r.told[one.id]:
	case one.reply != nil:
		r.tellReply(*one.reply)
	case one.kind == "user":
		if entry, ok := userEntry(one, later); ok {
			r.Entries = append(r.Entries, entry)
		}
	}
}

// tellReply leaves out reasoning, whose signature holds only under the prompt that it was made with.
func (r *reader) tellReply(rows []*row) {
	reply := Entry{Kind: Reply, ID: rows[0].id, At: rows[0].at, Model: rows[0].message.Get("model").Str}
	var results []Entry
	for _, one := range rows {
		r.told[one.id] = true
		for _, block := range contentOf(one.message.Get("content")) {
			if block.Kind == llm.KindText {
				reply.Blocks = append(reply.Blocks, block)
			}
			if block.Kind != llm.KindCall || r.told[block.ID] {
				continue
			}
			r.told[block.ID] = true
			result, answered := r.results[block.ID]
			if !isPlainName(block.ID) {
				block.ID = llm.NewCallID()
			}
			reply.Blocks = append(reply.Blocks, block)
			result.ID = block.ID
			if answered {
				results = append(results, result)
			}
		}
	}
	if len(reply.Blocks) > 0 && reply.Model != "<synthetic>" {
		r.Entries = append(append(r.Entries, reply), results...)
	}
}
