// Package autocompact lets the user turn automatic compaction off.
package autocompact

import (
	"context"
	"errors"
	"strconv"

	"lathe/internal/agent"
)

// Feature vetoes a summary that the user did not ask for, if DISABLE_AUTO_COMPACT is set.
// It leaves sub-agents alone, since nobody can run /compact for one.
func Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	return agent.Parts{BeforeSummary: func(_ context.Context, manual bool, _ string) error {
		disabled, _ := strconv.ParseBool(a.Settings.Getenv("DISABLE_AUTO_COMPACT")) // any other value leaves it on
		if disabled && !manual {
			return errors.New("the context window is full, and DISABLE_AUTO_COMPACT is set; run /compact or /clear")
		}
		return nil
	}}
}
