package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// planRewind plans restoring the files to how they were before a turn of this
// conversation. Its error is checkpoint.ErrNothing if no file has changed since.
func (c *commands) planRewind(ctx context.Context, turnID string) (*checkpoint.Plan, error) {
	reader, err := conversation.Read(c.agent.Log.Path())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	// Turns that were taken out of the conversation count too: their files may have stayed.
	var since []string
	for _, record := range reader.Records("user") {
		if record.User != nil && (record.User.ID == turnID || len(since) > 0) {
			since = append(since, record.User.ID)
		}
	}
	if len(since) == 0 {
		return nil, fmt.Errorf("this conversation has no message %s", turnID)
	}
	return c.agent.Gate.Checkpoints().Rewind(ctx, since)
}

const rewindUsage = "/rewind NUMBER [files | conversation | both] [yes | keep]"

func (c *commands) rewind(ctx context.Context, args string) (response agent.Response, err error) {
	turns, err := c.turns()
	if err != nil {
		return response, err
	}
	var number, what, consent string
	for word := range strings.FieldsSeq(args) {
		switch word {
		case "files", "conversation", "both":
			what = word
		case "yes", "keep":
			consent = word
		default:
			number = strings.TrimSpace(number + " " + word)
		}
	}
	if number == "" {
		choice := protocol.Choice{Title: "Rewind to before which message?", Search: true}
		var rows [][]string
		for i, turn := range slices.Backward(turns) {
			label := textfile.Head(strings.Join(strings.Fields(turn.Text), " "), 100)
			choice.Options = append(choice.Options, protocol.Option{Value: strconv.Itoa(i + 1), Label: label})
			rows = append(rows, []string{strconv.Itoa(i + 1), label})
		}
		if !c.hasDialogs() {
			return agent.Response{Markdown: wording.Table([]string{"Number:", "Message"}, rows) + "\n\nGo back to before one with `" + rewindUsage + "`."}, nil
		}
		if number, err = c.agent.Choose(ctx, choice); err != nil {
			return response, err
		}
	}
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(turns) {
		return response, fmt.Errorf("give a number from 1 to %d: %s", len(turns), rewindUsage)
	}
	return c.rewindTo(ctx, turns[n-1], what, consent)
}

func (c *commands) turns() ([]conversation.Turn, error) {
	nothing := errors.New("this conversation has nothing to rewind; `lathe undo` takes back the project's last changes")
	if len(c.agent.Log.State().Messages) == 0 {
		return nil, nothing
	}
	reader, err := conversation.Read(c.agent.Log.Path())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	turns, err := reader.Turns()
	if err == nil && len(turns) == 0 {
		err = nothing
	}
	return turns, err
}

func (c *commands) rewindTo(ctx context.Context, turn conversation.Turn, what, consent string) (response agent.Response, err error) {
	plan, err := c.planRewind(ctx, turn.ID)
	if err != nil && !errors.Is(err, checkpoint.ErrNothing) {
		return response, err
	}
	if what == "" && plan != nil && c.hasDialogs() {
		if what, err = c.agent.Choose(ctx, protocol.Choice{Title: "What should go back?", Body: wording.Verbatim(plan.String()), Options: []protocol.Option{
			{Value: "both", Label: "The files and the conversation"}, {Value: "files", Label: "The files"}, {Value: "conversation", Label: "The conversation"},
		}}); err != nil {
			return response, err
		}
	}
	switch {
	case what == "conversation":
	case plan == nil:
		response.Markdown = "No file has changed since then."
	default:
		if response.Markdown, err = c.restore(ctx, plan, consent); err != nil {
			return response, err
		}
	}
	if what == "files" {
		return response, nil
	}
	if err := c.agent.Rewind(ctx, turn.ID); err != nil {
		return response, err
	}
	if c.hasDialogs() {
		c.Session.Announce()
		c.agent.Emit(protocol.Draft{Text: turn.Text})
	}
	response.Markdown = strings.TrimSpace(response.Markdown + "\n\nThe conversation is back to before that message.")
	return response, nil
}

// restore applies a plan, with the user's yes if it needs one.
func (c *commands) restore(ctx context.Context, plan *checkpoint.Plan, consent string) (markdown string, err error) {
	if plan.NeedsYes() && consent == "" {
		if !c.hasDialogs() {
			return "", errors.New(plan.String() + `Nothing was changed. Add "yes" to go ahead, or "keep" to leave alone any file that clashes`)
		}
		choice := protocol.Choice{Title: "Things have changed since. Restore all the same?", Body: wording.Verbatim(plan.String())}
		choice.Options = []protocol.Option{{Value: "no", Label: "No"}, {Value: "yes", Label: "Yes"}}
		if plan.Clashes() {
			choice.Options[1].Detail = "what clashes is saved first"
			choice.Options = append(choice.Options, protocol.Option{Value: "keep", Label: "Yes, but keep the files that clash"})
		}
		if consent, err = c.agent.Choose(ctx, choice); err != nil {
			return "", err
		} else if consent == "no" {
			return "", agent.ErrCancelled
		}
	}
	outcome, err := plan.Apply(consent == "yes")
	return wording.Verbatim(plan.String() + outcome.String()), err
}

// rewindFiles restores files without asking, so it stops at anything that would need a yes.
func (c *commands) rewindFiles(ctx context.Context, r protocol.RewindFiles) {
	var rewound protocol.FilesRewound
	plan, err := c.planRewind(ctx, r.Turn)
	switch {
	case errors.Is(err, checkpoint.ErrNothing):
		err = nil
	case err == nil && plan.NeedsYes():
		err = fmt.Errorf("nothing was restored, because that would lose later work; `lathe undo` can ask you about it.\n%s", plan)
	case err == nil:
		for _, file := range plan.Files {
			rewound.Paths = append(rewound.Paths, c.agent.Workspace().Abs(file.Path))
		}
		if len(plan.Uncovered) > 0 {
			c.agent.Warn("A rewind cannot restore: " + strings.Join(plan.Uncovered, "; "))
		}
		if !r.DryRun {
			_, err = plan.Apply(false)
		}
	}
	if err != nil {
		rewound.Error = err.Error()
	}
	c.agent.Emit(rewound)
}
