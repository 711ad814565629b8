// Package trace shows what a conversation sent, received and paid. It compiles
// each request again from the log, and checks it against the checksum of the original.
package trace

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/ollama"
	"lathe/internal/sys/filepath"
	"lathe/internal/window"
)

// Trace is the requests of a conversation and its sub-agents, in order of time.
type Trace struct {
	ID        string      `json:"id"`
	Title     string      `json:"title"`
	Exchanges []*Exchange `json:"requests"`

	encoder func(api string) (llm.API, error)
}

// Exchange is one request and its reply.
type Exchange struct {
	Number int `json:"number"`
	// Agent is empty for the main one.
	Agent string `json:"agent,omitempty"`
	llm.Attempt
	// Miss says why the request could not use all that the one before had cached.
	Miss string `json:"cache_miss,omitempty"`
	// Added is what the request held that the one before did not, and Reply what
	// came back. Both are text, shortened.
	Added string `json:"-"`
	Reply string `json:"-"`

	path   string
	offset int64
}

// Load reads the conversation at path. encoder finds an adapter by its name.
func Load(path string, encoder func(api string) (llm.API, error)) (*Trace, error) {
	t := &Trace{encoder: encoder}
	agents, _ := filepath.Glob(filepath.Join(conversation.FolderOf(path), "*.jsonl"))
	for _, file := range append([]string{path}, agents...) {
		reader, err := conversation.Read(file)
		if err != nil {
			return nil, err
		}
		agent := reader.Header.ID
		if file == path {
			t.ID, t.Title, agent = reader.Header.ID, reader.Header.Opening, ""
		}
		t.read(reader, file, agent)
		reader.Close()
		if reader.Err() != nil {
			return nil, reader.Err()
		}
	}
	slices.SortStableFunc(t.Exchanges, func(a, b *Exchange) int { return a.Started.Compare(b.Started) })
	for i, e := range t.Exchanges {
		e.Number = i + 1
	}
	return t, nil
}

// excerptBytes bounds each block's text in a listing.
const excerptBytes = 2000

func (t *Trace) read(reader *conversation.Reader, path, agent string) {
	var previous, cached *Exchange // the last turn, and the last one that the server took
	var added []string
	var restated conversation.Reason
	for offset, r := range reader.Records("prompt", "user", "note", "result", "restate", "request", "assistant", "title") {
		switch {
		case r.Title != "" && agent == "":
			t.Title = r.Title
		case r.Prompt != nil:
			added = []string{fmt.Sprintf("[system prompt, and %d tools]\n%s", len(r.Prompt.Tools), r.Prompt.System)}
		case r.User != nil:
			added = append(added, "[user]\n"+describe(append(r.User.Attached, llm.Text(r.User.Text)), excerptBytes))
		case r.Note != nil:
			added = append(added, describe([]llm.Block{llm.Text(r.Note.Text)}, excerptBytes))
		case r.Result != nil:
			added = append(added, "[result of "+r.Result.ID+"]\n"+describe(r.Result.Content, excerptBytes))
		case r.Restate != nil:
			restated = r.Restate.Reason
			added = []string{fmt.Sprintf("[the history, after a %s]", r.Restate.Reason)}
		case r.Assistant != nil && previous != nil:
			previous.Reply = describe(r.Assistant.Message.Blocks, excerptBytes)
		case r.Request != nil:
			e := &Exchange{Agent: agent, Attempt: r.Request.Attempt, Reply: describe(r.Request.Reply, excerptBytes), path: path, offset: offset}
			t.Exchanges = append(t.Exchanges, e)
			for _, m := range r.Request.Messages {
				e.Added = describe(m.Blocks, excerptBytes)
			}
			if e.Purpose == llm.ForRefresh && e.Error == "" && cached != nil {
				cached = e
			}
			if e.Purpose != llm.ForTurn {
				continue
			}
			e.Added, previous = strings.Join(added, "\n\n"), e
			if e.Error == "" {
				e.Miss, cached, restated, added = missOf(cached, e, restated), e, "", nil
			}
		}
	}
}

const (
	// leastCached is the largest of the sizes below which providers cache nothing.
	leastCached = 4096
)

// missOf says why a turn did not read from the cache what the turn before had sent.
func missOf(before, e *Exchange, restated conversation.Reason) string {
	switch {
	case before == nil:
		return "first request"
	case e.Origin != before.Origin || e.Model != before.Model:
		return "the model changed"
	case restated != "" && (restated != conversation.Rewound || e.Usage.CacheRead == 0):
		return "the history was rewritten by a " + string(restated)
	case restated != "" || e.Usage.CacheRead > 0 && e.Usage.CacheRead >= before.Usage.Prompt()*9/10:
		return ""
	case e.Effort != before.Effort:
		return "the effort changed"
	case !slices.Equal(e.Without, before.Without):
		return "a feature was dropped for this server"
	case e.Started.Sub(before.Started) > llm.DefaultCacheLife:
		return fmt.Sprintf("the cache expired after %s idle", e.Started.Sub(before.Started).Round(time.Minute))
	case before.Usage.Prompt() < leastCached:
		return "the prompt may be too short to cache"
	case e.Usage.CacheRead+e.Usage.CacheWrite == 0:
		return "the server reports no caching"
	default:
		return "the prefix was unchanged, but the server had dropped it"
	}
}

// sent compiles a request again, and gives it with its whole reply.
func (t *Trace) sent(e *Exchange) (wire llm.Wire, reply []llm.Block, err error) {
	api, err := t.encoder(e.API)
	if err != nil {
		return wire, nil, err
	}
	reader, err := conversation.Read(e.path)
	if err != nil {
		return wire, nil, err
	}
	defer reader.Close()
	state, err := reader.StateAt(e.offset)
	if err != nil {
		return wire, nil, err
	}
	request := window.Compile(&state, asSent(e.Params))
	for offset, r := range reader.RecordsFrom(e.offset, "request", "assistant") {
		switch {
		case r.Assistant != nil:
			return api.Encode(request), r.Assistant.Message.Blocks, nil
		case offset != e.offset && r.Request.Purpose == llm.ForTurn:
			return api.Encode(request), reply, nil
		case offset != e.offset: // a side job's request may come in between
		case e.Purpose == llm.ForTurn:
			reply = r.Request.Reply
		case e.Fork > 0:
			request.Messages = slices.Concat(state.Messages[:min(e.Fork, len(state.Messages))], r.Request.Messages)
			return api.Encode(request), r.Request.Reply, nil
		default:
			return api.Encode(&llm.Request{Params: asSent(e.Params), System: r.Request.System, Messages: r.Request.Messages}), r.Request.Reply, nil
		}
	}
	return api.Encode(request), reply, nil
}

// asSent turns off, in the settings of a request that lathe 0.1 made, the features that came later.
func asSent(params llm.Params) llm.Params {
	if params.Encoding > 0 {
		return params
	}
	later := []string{ollama.KeepAlive}
	if params.API != (anthropic.API{}).Name() {
		later = append(later, llm.CacheMarks)
	} else if params.Has("top-level cache_control") {
		later = append(later, anthropic.BlockMarks)
	}
	params.Without = slices.Concat(params.Without, later)
	return params
}
