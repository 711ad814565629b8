package window

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"lathe/internal/llm"
)

//go:embed beside.md
var besidePrompt string

// AskBeside adds one question to the conversation as the server has it cached. Neither that nor the
// answer enters the history. Like Aside, it may run beside the other methods.
func (w *Window) AskBeside(ctx context.Context, question string) (string, error) {
	client, effort, err := w.host.Model(llm.ForTurn) // another model or effort would miss the cache
	if err != nil {
		return "", err
	}
	state := w.log.State()
	fork := Compile(&state, llm.Params{Purpose: llm.ForAside, Effort: effort, Fork: len(state.Messages)})
	ask := []llm.Block{llm.Text(Reminder(strings.TrimSpace(besidePrompt))), llm.Text(question)}
	fork.Messages = append(slices.Clip(fork.Messages), &llm.Message{Role: llm.User, Blocks: ask})
	reply, err := w.sendTo(ctx, client, fork, llm.Observer{})
	if err != nil {
		return "", err
	}
	answer := strings.TrimSpace(llm.TextOf(reply.Blocks))
	switch {
	case reply.Stop == llm.StopRefusal:
		return "", errors.New("the model declined")
	case reply.Stop == llm.StopCalls:
		return answer, errors.New("the model wanted a tool for that, and a side question has none; ask it as a message")
	case answer == "":
		return "", errors.New("the answer came back empty")
	case reply.Stop != llm.StopEnd:
		return answer, errors.New("the answer was cut short")
	}
	return answer, nil
}
