// Package autocompact lets the user turn automatic compaction off.
package autocompact

import (
	"context"
	"errors"
	"strconv"

	"lathe/internal/agent"
	"lathe/internal/protocol"
)

// Feature vetoes a summary that the user did not ask for, if DISABLE_AUTO_COMPACT is set.
// It leaves sub-agents alone, since nobody can run /compact for one.
func Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	isOff := func() bool {
		off, _ := strconv.ParseBool(a.Settings.Getenv("DISABLE_AUTO_COMPACT")) // any other value leaves it on
		return off
	}
	return agent.Parts{
		Status: func(status *protocol.Status) { status.NoAutoCompact = isOff() },
		BeforeSummary: func(_ context.Context, manual bool, _ string) error {
			if isOff() && !manual {
				return errors.New("the context window is full, and DISABLE_AUTO_COMPACT is set; run /compact or /clear")
			}
			return nil
		},
	}
}
