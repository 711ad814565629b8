package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

var (
	//go:embed search.md
	searchDescription string
	//go:embed call.md
	callDescription string
)

// Tools gives the few tools through which a model reaches all those of the servers.
func (v *View) Tools() []*tool.Tool {
	traits := tool.Traits{Added: true, Essential: true, Listed: func() bool { return !v.Empty() }}
	tools := []*tool.Tool{v.searchTool().With(traits), callTool().With(traits)}
	traits.Optional = true
	for _, t := range v.resourceTools() {
		tools = append(tools, t.With(traits))
	}
	return tools
}

// callTool lets a model that calls only listed tools call any.
func callTool() *tool.Tool {
	const schema = `{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["tool","arguments"]}`
	t := tool.New("McpCall", callDescription, schema, func(struct{}) (tool.Call, error) {
		return tool.Call{}, errors.New(`"tool" must be a full name, mcp__SERVER__TOOL, and "arguments" one JSON object`)
	})
	t.Forward = func(input json.RawMessage) (string, json.RawMessage) {
		name := gjson.GetBytes(input, "tool").Str
		args := gjson.GetBytes(input, "arguments")
		if args.Type == gjson.String && gjson.Valid(args.Str) { // some models encode it twice
			args = gjson.Parse(args.Str)
		}
		if !strings.HasPrefix(name, "mcp__") || args.Type != gjson.Null && !args.IsObject() {
			return "", nil
		}
		if !args.IsObject() {
			return name, json.RawMessage("{}")
		}
		return name, json.RawMessage(args.Raw)
	}
	return t
}

type searchArgs struct {
	Query string `json:"query"`
	Most  int    `json:"max_results"`
}

func (v *View) searchTool() *tool.Tool {
	const schema = `{"type":"object","properties":{"query":{"type":"string"},"max_results":{"type":"integer"}},"required":["query"]}`
	return tool.New("ToolSearch", searchDescription, schema, func(a searchArgs) (tool.Call, error) {
		return tool.Call{
			Title: a.Query, Effects: []tool.Effect{{Action: tool.Use, Target: a.Query, ReadOnly: true}},
			Run: func(ctx context.Context, _ tool.Grant) (tool.Result, error) { return v.search(ctx, a), nil },
		}, nil
	})
}

type hit struct {
	remoteTool
	server *server
	score  int
}

func (v *View) search(ctx context.Context, a searchArgs) tool.Result {
	query, selecting := strings.CutPrefix(strings.ToLower(strings.TrimSpace(a.Query)), "select:")
	words := strings.Fields(strings.ReplaceAll(query, ",", " "))
	// A query that names its servers does not wait for the others.
	servers := slices.DeleteFunc(slices.Clone(v.list()), func(s *server) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, strings.ToLower(s.prefix)) })
	})
	if len(servers) == 0 {
		servers = v.list()
	}
	hits, notes := v.find(ctx, servers, words, selecting)
	most := cmp.Or(max(a.Most, 0), 5)
	if selecting {
		most = len(hits)
	}
	var parts, rest []string
	room := v.Room()
	introduced := map[*server]bool{}
	for _, h := range hits {
		text := fmt.Sprintf("%s\n%s\nArguments: %s", h.full, strings.TrimSpace(h.Description), llm.JSON(h.InputSchema))
		if len(parts) >= most || len(parts) > 0 && len(text) > room {
			rest = append(rest, h.full)
			continue
		}
		if now := h.server.standing(); !introduced[h.server] && now.session != nil {
			introduced[h.server] = true
			if len(now.session.InitializeResult().Instructions) > briefInstructions {
				notes = append(notes, h.server.Name+" says of its tools: "+textfile.Head(now.session.InitializeResult().Instructions, 4000))
			}
		}
		parts = append(parts, text)
		room -= len(text)
	}
	if len(rest) > 0 {
		notes = append(notes, "These also match: "+fitNames(rest, v.Room()/4))
	}
	if len(hits) == 0 {
		notes = append(notes, "No tool matches. Try other words, or a server's name for all of its tools.")
	}
	result := v.result(tool.WithNotes(strings.Join(parts, "\n\n"), notes...), nil)
	result.Summary = wording.Count(len(parts), "tool")
	return result
}

// searchPatience is how long a search that has found something waits for servers that are still starting.
const searchPatience = 3 * time.Second

// find ranks the servers' tools, and says which servers could not be searched.
func (v *View) find(ctx context.Context, servers []*server, words []string, selecting bool) (hits []hit, notes []string) {
	v.Start()
	for due := time.Now().Add(searchPatience); ; {
		hits, notes = nil, nil
		var pending *standing
		for _, s := range servers {
			now := s.standing()
			if now.state == Pending {
				pending = now
			}
			if now.state != Connected && v.Has(s.prefix) {
				notes = append(notes, describe(s, now))
			}
			for _, t := range now.tools {
				if score := t.score(s, words, selecting); score > 0 && v.Has(t.full) {
					hits = append(hits, hit{t, s, score})
				}
			}
		}
		if pending == nil || ctx.Err() != nil || len(hits) > 0 && time.Now().After(due) {
			slices.SortStableFunc(hits, func(a, b hit) int { return b.score - a.score })
			return hits, notes
		}
		select {
		case <-pending.over:
		case <-ctx.Done():
		case <-time.After(searchPatience / 10): // another server may have come up
		}
	}
}

func (t *remoteTool) score(s *server, words []string, selecting bool) (score int) {
	full := strings.ToLower(t.full)
	about := strings.ToLower(t.Title + " " + t.Description)
	for _, word := range words {
		switch {
		case word == full || word == full[len(s.prefix):]:
			score += 10
		case selecting:
		case strings.Contains(full, word):
			score += 3
		case strings.Contains(about, word):
			score++
		}
	}
	if len(words) == 0 {
		return 1
	}
	return score
}

// briefInstructions is how much of a server's instructions is in the prompt. ToolSearch gives the rest.
const briefInstructions = 240

// Facts tells the model of each server's state and the names of its tools, in about room bytes.
func (v *View) Facts(room int) (facts []conversation.Fact) {
	servers := v.list()
	for _, s := range servers {
		now := s.standing()
		share := room / len(servers)
		var names []string
		for _, t := range now.tools {
			if v.Has(t.full) {
				names = append(names, t.full[len(s.prefix):])
			}
		}
		if len(names) == 0 && !v.Has(s.prefix) {
			continue
		}
		text := describe(s, now)
		if len(names) > 0 {
			text = fmt.Sprintf("The MCP server %s has the tools %sNAME: %s.", s.Name, s.prefix, fitNames(names, share))
			says := strings.Join(strings.Fields(now.session.InitializeResult().Instructions), " ")
			if most := min(briefInstructions, share-len(text)); len(says) > most && most > 60 {
				text += " It says: " + textfile.Head(says, most) + "…"
			} else if says != "" && len(says) <= most {
				text += " It says: " + says
			}
		}
		facts = append(facts, conversation.Fact{Key: "the MCP server " + s.Name, Text: text})
	}
	return facts
}

func describe(s *server, now *standing) string {
	switch now.state {
	case Pending:
		return "The MCP server " + s.Name + " is starting; ToolSearch waits for it."
	case Connected:
		return "The MCP server " + s.Name + " has no tools."
	default:
		return "The MCP server " + s.Name + " is not connected: " + textfile.Head(now.err.Error(), 300)
	}
}

// fitNames lists as many names as fit in room bytes, and counts the others.
func fitNames(names []string, room int) string {
	for i, name := range names {
		room -= len(name) + len(", ")
		if room < 0 {
			return strings.Join(append(names[:i:i], fmt.Sprintf("and %d more for ToolSearch to find", len(names)-i)), ", ")
		}
	}
	return strings.Join(names, ", ")
}
