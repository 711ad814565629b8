// Package styles applies the output style that the user has chosen, and lets them choose another.
package styles

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/extend/skill"
	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// plainPrompt stands in for lathe's own under a style that is not for coding.
//
//go:embed plain.md
var plainPrompt string

// none is the name for no style at all.
const none = "default"

// Styles are those of a library.
type Styles struct {
	Library *skill.Live
	Warn    func(string)
}

// current gives the style in force, or nil. One that a plugin forces beats the setting.
func (s Styles) current(cfg *config.Config) *skill.Style {
	library := s.Library.Library()
	for _, style := range library.Styles {
		if style.Forced {
			return style
		}
	}
	var name string
	source, err := cfg.Get("outputStyle", &name)
	if err != nil {
		s.Warn(err.Error())
	}
	if name == "" || strings.EqualFold(name, none) {
		return nil
	}
	style := library.Style(name)
	if style == nil {
		s.Warn(fmt.Sprintf("%s: there is no output style %q; /output-style lists them", source, name))
	}
	return style
}

// Prompt gives the system prompt for a new conversation, if its style rules out lathe's own.
func (s Styles) Prompt(cfg *config.Config) *string {
	if style := s.current(cfg); style != nil && !style.KeepsCoding {
		return &plainPrompt
	}
	return nil
}

// Feature equips the main agent. A sub-agent does not talk with the user, and has no style.
func (s Styles) Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	choose := func(ctx context.Context, name string) (agent.Response, error) { return s.choose(ctx, a, name) }
	return agent.Parts{
		Commands: agent.Offer(agent.Command{Name: "output-style", Hint: "[name]", Description: "Choose how the model talks and works with you", Run: choose}),
		Facts: func(int) []conversation.Fact {
			style := s.current(a.Settings.Config())
			if style == nil {
				return nil
			}
			return []conversation.Fact{{Key: "the output style", Text: "The user has chosen this style for you:\n" + style.Plugin.Fill(style.Text)}}
		},
		Status: func(status *protocol.Status) {
			if style := s.current(a.Settings.Config()); style != nil {
				status.Style = style.Name
			}
			for _, style := range s.Library.Library().Styles {
				status.Styles = append(status.Styles, style.Name)
			}
		},
	}
}

func (s Styles) choose(ctx context.Context, a *agent.Agent, name string) (response agent.Response, err error) {
	library := s.Library.Library()
	if name == "" {
		choice := protocol.Choice{Title: "Output style", Options: []protocol.Option{{Value: none, Label: none, Detail: "lathe's own"}}}
		for _, style := range library.Styles {
			choice.Options = append(choice.Options, protocol.Option{Value: style.Name, Label: style.Name, Detail: style.Description})
		}
		if name, err = a.Choose(ctx, choice); err != nil {
			return response, err
		}
	}
	chosen := library.Style(name)
	if chosen == nil && !strings.EqualFold(name, none) {
		return response, fmt.Errorf("there is no output style %q; /output-style lists them", name)
	}
	err = config.Update(a.Settings.Config().Dirs.SavedSettings(), func(settings map[string]json.RawMessage) error {
		settings["outputStyle"] = llm.JSON(name)
		return nil
	})
	if err != nil {
		return response, err
	}
	if now := s.current(a.Settings.Reload()); now != chosen && now != nil {
		return agent.Response{Markdown: fmt.Sprintf("Saved, but the style stays %s, which a plugin or a higher setting asks for.", now.Name)}, nil
	}
	return agent.Response{Markdown: "The output style for this project is now " + name + "."}, nil
}
