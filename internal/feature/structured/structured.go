// Package structured has each turn end with an answer that fits a JSON Schema.
package structured

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"lathe/internal/agent"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

//go:embed structured.md
var description string

// mostMisses bounds the answers in a turn that are absent or do not fit the schema.
const mostMisses = 5

// format is the schema that answers must fit.
type format struct {
	schema *jsonschema.Resolved
	// offered is the tool's schema. Arguments must be a plain object, so any other answer is wrapped under "answer".
	offered json.RawMessage
	wrapped bool
}

// progress is one turn's. It needs no lock, since the tool's calls run one at a time.
type progress struct {
	answer json.RawMessage
	misses int
	flaw   error
}

// Feature is for the main agent.
func Feature(schema string) (agent.Feature, error) {
	f, err := parse(schema)
	if err != nil {
		return nil, err
	}
	return func(a *agent.Agent) agent.Parts {
		if !a.IsMain() {
			return agent.Parts{}
		}
		return agent.Parts{
			Tools:      []*tool.Tool{f.tool(a)},
			BeforeStep: func(_ context.Context, t *agent.Turn) error { return agent.StateOf[progress](t).exhausted() },
			BeforeStop: f.beforeStop,
			AfterTurn:  func(t *agent.Turn, ended *protocol.TurnEnded) { ended.Structured = agent.StateOf[progress](t).answer },
		}
	}, nil
}

func parse(text string) (*format, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, fmt.Errorf("--json-schema is not a JSON Schema: %w", err)
	}
	// The library validates by two drafts and refuses the names of others, so each is read as the nearest.
	if strings.Contains(schema.Schema, "/draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("--json-schema: %w", err)
	}
	f := &format{schema: resolved, offered: llm.JSON(json.RawMessage(text))}
	f.wrapped = schema.Type != "object" || schema.OneOf != nil || schema.AnyOf != nil || schema.AllOf != nil
	if f.wrapped {
		moved := strings.ReplaceAll(string(f.offered), `"$ref":"#`, `"$ref":"#/properties/answer`)
		f.offered = json.RawMessage(`{"type":"object","properties":{"answer":` + moved + `},"required":["answer"]}`)
	}
	return f, nil
}

func (f *format) tool(a *agent.Agent) *tool.Tool {
	return &tool.Tool{
		ToolSpec: llm.ToolSpec{Name: "StructuredOutput", Description: strings.TrimSpace(description), Schema: f.offered},
		Traits:   tool.Traits{Added: true, Essential: true},
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			if f.wrapped {
				input = json.RawMessage(gjson.GetBytes(input, "answer").Raw)
			}
			return tool.Call{
				Effects: []tool.Effect{{Action: tool.Session, Target: "answer"}},
				Run: func(context.Context, tool.Grant) (tool.Result, error) {
					return tool.Result{Text: "Recorded. You may stop now."}, f.offer(agent.StateOf[progress](a.Turn()), input)
				},
			}, nil
		},
	}
}

// offer takes an answer if it fits.
func (f *format) offer(p *progress, answer json.RawMessage) error {
	var value any
	err := json.Unmarshal(answer, &value)
	if err == nil {
		err = f.schema.Validate(value)
	}
	if err != nil {
		p.misses++
		p.flaw = err
		return fmt.Errorf("the answer does not fit the schema: %w", err)
	}
	p.answer = llm.JSON(answer)
	return nil
}

func (f *format) beforeStop(_ context.Context, t *agent.Turn, final string) (goOn bool, err error) {
	p := agent.StateOf[progress](t)
	// Some models write the answer as their message.
	unfenced := strings.TrimPrefix(strings.Trim(strings.TrimSpace(final), "`"), "json")
	if p.answer != nil || f.offer(p, json.RawMessage(unfenced)) == nil {
		return false, nil
	}
	t.Window.Remind("Give your answer by calling StructuredOutput.")
	return true, p.exhausted()
}

// exhausted says that the model has had all its tries, if it has.
func (p *progress) exhausted() error {
	if p.answer != nil || p.misses < mostMisses {
		return nil
	}
	return &agent.Halt{Outcome: protocol.OffSchema, Reason: fmt.Sprintf("the model gave no answer that fits --json-schema in %d tries: %v", p.misses, p.flaw)}
}
