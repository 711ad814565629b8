package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// Prompts lists the prompts of the connected servers, as slash commands.
func (h *Hub) Prompts() (commands []protocol.Command) {
	for _, s := range h.list() {
		for _, p := range s.standing().prompts {
			commands = append(commands, protocol.Command{Name: s.prefix + tool.CleanName(p.Name), Hint: hint(p), Description: strings.Join(strings.Fields(p.Description), " ")})
		}
	}
	return commands
}

func hint(p *sdk.Prompt) string {
	var words []string
	for _, argument := range p.Arguments {
		if argument.Required {
			words = append(words, strings.ToUpper(argument.Name))
		} else {
			words = append(words, "["+argument.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// Prompt gets a prompt by its full name. The words fill its arguments in order, and the last takes all that are left.
func (h *Hub) Prompt(ctx context.Context, full string, words []string) (text string, media []llm.Block, err error) {
	s := h.owner(full)
	if s == nil {
		return "", nil, h.noSuch(full)
	}
	now, err := s.ready(ctx)
	if err != nil {
		return "", nil, err
	}
	i := slices.IndexFunc(now.prompts, func(p *sdk.Prompt) bool { return s.prefix+tool.CleanName(p.Name) == full })
	if i < 0 {
		return "", nil, fmt.Errorf("the MCP server %s has no prompt /%s; /help lists them", s.Name, full)
	}
	prompt, given := now.prompts[i], map[string]string{}
	for n, argument := range prompt.Arguments {
		switch {
		case n >= len(words) && argument.Required:
			return "", nil, fmt.Errorf("give its arguments: /%s %s", full, hint(prompt))
		case n >= len(words):
		case n == len(prompt.Arguments)-1:
			given[argument.Name] = strings.Join(words[n:], " ")
		default:
			given[argument.Name] = words[n]
		}
	}
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompt.Name, Arguments: given})
	})
	if err != nil {
		return "", nil, err
	}
	var contents []sdk.Content
	for _, message := range reply.Messages {
		contents = append(contents, message.Content)
	}
	text, media = render(contents)
	if len(prompt.Arguments) == 0 {
		text += "\n\n" + strings.Join(words, " ")
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil, fmt.Errorf("the prompt /%s has no text", full)
	}
	return text, media, nil
}
