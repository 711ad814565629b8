package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/tool"
)

// readResource is the name of the tool that reads a resource.
const readResource = "ReadMcpResourceTool"

type resourceArgs struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

func (v *View) resourceTools() []*tool.Tool {
	prepare := func(run func(context.Context, resourceArgs) (tool.Result, error)) func(resourceArgs) (tool.Call, error) {
		return func(a resourceArgs) (tool.Call, error) {
			if s := v.named(a.Server); a.Server+a.URI != "" && s == nil {
				return tool.Call{}, v.noSuch(a.Server)
			} else if s != nil && !v.Has(s.prefix) {
				return tool.Call{}, fmt.Errorf("the MCP server %s is not among those that you may use", s.Name)
			}
			return tool.Call{
				Title: strings.TrimSpace(a.Server + " " + a.URI), Effects: []tool.Effect{{Action: tool.Use, Target: a.Server, ReadOnly: true}},
				Run: func(ctx context.Context, _ tool.Grant) (tool.Result, error) { return run(ctx, a) },
			}, nil
		}
	}
	return []*tool.Tool{
		tool.New("ListMcpResourcesTool", "List the resources of one MCP server, or of all.",
			`{"type":"object","properties":{"server":{"type":"string"}}}`, prepare(v.listResources)),
		tool.New(readResource, "Read a resource of an MCP server.",
			`{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server","uri"]}`, prepare(v.readResource)),
	}
}

func (v *View) listResources(ctx context.Context, a resourceArgs) (tool.Result, error) {
	var lines []string
	for _, s := range v.list() {
		if a.Server != "" && a.Server != s.Name || !v.Has(s.prefix) {
			continue
		}
		found, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (found []string, err error) {
			if offers(session).Resources == nil {
				return nil, nil
			}
			resources, err := collect(session.Resources(ctx, nil))
			for _, r := range resources {
				found = append(found, strings.TrimSpace(fmt.Sprintf("%s %s  %s", s.Name, r.URI, cmp.Or(r.Description, r.Name))))
			}
			templates, _ := collect(session.ResourceTemplates(ctx, nil)) // many servers lack the method
			for _, t := range templates {
				found = append(found, strings.TrimSpace(fmt.Sprintf("%s %s  %s", s.Name, t.URITemplate, cmp.Or(t.Description, t.Name))))
			}
			return found, err
		})
		lines = append(lines, found...)
		if err != nil {
			lines = append(lines, "["+err.Error()+"]")
		}
	}
	return v.result(strings.Join(lines, "\n"), nil), nil
}

func (h *Hub) resource(ctx context.Context, server, uri string) (*sdk.ReadResourceResult, error) {
	s := h.named(server)
	if s == nil {
		return nil, h.noSuch(server)
	}
	return request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
}

// Resource gives a resource's contents as its server sent them.
func (h *Hub) Resource(ctx context.Context, server, uri string) (json.RawMessage, error) {
	reply, err := h.resource(ctx, server, uri)
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

func (v *View) readResource(ctx context.Context, a resourceArgs) (tool.Result, error) {
	reply, err := v.resource(ctx, a.Server, a.URI)
	if err != nil {
		return tool.Result{}, err
	}
	var contents []sdk.Content
	for _, resource := range reply.Contents {
		contents = append(contents, &sdk.EmbeddedResource{Resource: resource})
	}
	return v.result(render(contents)), nil
}
