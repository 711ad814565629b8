package command

import (
	"context"
	"errors"

	"lathe/internal/agent"
)

func (c *commands) btw(ctx context.Context, question string) (agent.Response, error) {
	if question == "" {
		return agent.Response{}, errors.New("give the question: /btw QUESTION")
	}
	answer, err := c.agent.Window.AskBeside(ctx, question)
	return agent.Response{Markdown: answer}, err
}
