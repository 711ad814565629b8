package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

// Command is a slash command.
type Command struct {
	Name, Hint, Description string
	Aliases                 []string
	// Instant commands only look, or are safe beside a turn, so they do not wait
	// for one to end. Any other runs in a turn of its own.
	Instant bool
	// Prompts marks one that stands for a message of the user's.
	Prompts bool
	// Redirects marks one that changes what later messages are about, so none may overtake it.
	Redirects bool
	// Replaceable ones give way to the user's own of the same name.
	Replaceable bool
	Run         func(ctx context.Context, args string) (Response, error)
}

// Response is what a command gives back.
type Response struct {
	Markdown string
	Changes  []protocol.Change
	// Prompt, if set, goes to the model as the user's message, and Attached rides along.
	Prompt   string
	Attached []llm.Block
}

// Offer is a Parts.Commands for commands that never change.
func Offer(commands ...Command) func() []Command {
	return func() []Command { return commands }
}

// Commands lists the slash commands. Of two with one name, the earlier wins unless it is Replaceable.
func (a *Agent) Commands() (commands []Command) {
	places := map[string]int{}
	for _, p := range a.parts {
		if p.Commands == nil {
			continue
		}
		for _, c := range p.Commands() {
			place, taken := places[c.Name]
			switch {
			case !taken:
				places[c.Name] = len(commands)
				commands = append(commands, c)
			case commands[place].Replaceable:
				commands[place] = c
			}
		}
	}
	return commands
}

// Command finds one by its name or an alias, or gives nil.
func (a *Agent) Command(name string) *Command {
	commands := a.Commands()
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &commands[i]
	}
	if i := slices.IndexFunc(commands, func(c Command) bool { return slices.Contains(c.Aliases, name) }); i >= 0 {
		return &commands[i]
	}
	for _, p := range a.parts {
		if p.FindCommand == nil {
			continue
		}
		if c := p.FindCommand(name); c != nil {
			return c
		}
	}
	return nil
}

// Listing shows what was found, then what could not be loaded or waits for trust.
func (a *Agent) Listing(headings []string, rows [][]string, none string, problems []string) Response {
	parts := []string{none}
	if len(rows) > 0 {
		parts[0] = wording.Table(headings, rows)
	}
	parts = append(parts, problems...)
	if skipped := a.Settings.Config().Skipped; len(skipped) > 0 {
		parts = append(parts, "Waiting for `lathe trust`: "+strings.Join(skipped, "; "))
	}
	return Response{Markdown: strings.Join(parts, "\n\n")}
}

var (
	// ErrNobodyToAsk is the answer to a question that the front end cannot put to anyone.
	ErrNobodyToAsk = errors.New("there is nobody to ask without a terminal")
	// ErrCancelled ends a command quietly.
	ErrCancelled = errors.New("cancelled")
)

// Choose has the user pick one option, and gives its value.
func (a *Agent) Choose(ctx context.Context, choice protocol.Choice) (string, error) {
	answer, err := a.Session.Ask(ctx, protocol.Asked{Choice: &choice})
	if errors.Is(err, ErrNobodyToAsk) {
		var values []string
		for _, option := range choice.Options {
			values = append(values, option.Value)
		}
		return "", fmt.Errorf("%w; the choices for %q are %s", err, choice.Title, wording.List(values, 30))
	}
	if err != nil {
		return "", err
	}
	if !answer.Allow || len(answer.Picked) == 0 {
		return "", ErrCancelled
	}
	return answer.Picked[0], nil
}

// Page shows plain text in the front end's pager, and returns once the user has closed that.
func (a *Agent) Page(ctx context.Context, title, text string) error {
	_, err := a.Session.Ask(ctx, protocol.Asked{Page: &protocol.Page{Title: a.Gate.Mask(title), Text: a.Gate.Mask(text)}})
	return err
}
