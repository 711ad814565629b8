package skills

import (
	"context"
	_ "embed"
	"strings"

	"lathe/internal/extend/skill"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed search.md
var searchDescription string

// mostFound bounds the skills that a search describes, and likewise the agents.
const mostFound = 8

// searchTool finds what a crowded library leaves out of the prompt.
func (s *skills) searchTool() *tool.Tool {
	const schema = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`
	search := tool.New(skill.SearchTool, searchDescription, schema, func(args struct{ Query string }) (tool.Call, error) {
		return tool.Call{
			Title: args.Query, Effects: []tool.Effect{{Action: tool.Use, Target: args.Query, ReadOnly: true}},
			Run: func(context.Context, tool.Grant) (tool.Result, error) { return s.search(args.Query), nil },
		}, nil
	})
	return search.With(tool.Traits{Essential: true, Listed: func() bool {
		return s.Library.Library().Crowded() && (s.agent.Offers(s.tool) || len(s.AgentTypes(s.agent)) > 0)
	}})
}

func (s *skills) search(query string) tool.Result {
	var parts []string
	matches := 0
	describe := func(heading string, entries []skill.Entry) {
		found := skill.Search(entries, query)
		if len(found) == 0 {
			return
		}
		matches += len(found)
		text := heading + skill.Catalogue(found[:min(len(found), mostFound)], 400*mostFound)
		if len(found) > mostFound {
			text += "\nWeaker matches: " + wording.List(skill.Names(found[mostFound:]), 2*mostFound)
		}
		parts = append(parts, text)
	}
	if s.agent.Offers(s.tool) {
		describe("Skills:", s.entries())
	}
	describe("Agent types:", s.AgentTypes(s.agent))
	if matches == 0 {
		parts = []string{"No name or description has any of those words."}
	}
	return tool.Result{Text: strings.Join(parts, "\n\n"), Summary: wording.Count(matches, "match")}
}
