package session

import (
	"errors"

	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/window"
)

// Status implements protocol.Session.
func (s *Session) Status() protocol.Status {
	main, choice := s.Main(), s.Choice()
	state := main.Log.State()
	status := protocol.Status{
		Conversation: main.Log.ID(), Title: state.Title, Root: main.Workspace().Root,
		Mode: main.Gate.Mode(), Modes: s.modes(),
	}
	if choice.Err == nil {
		status.Model = choice.Client.Model.ID
		status.Effort = choice.Effort
		status.KeySource = choice.Client.Sources.Key
		status.Window = window.Size(choice.Client.Model, state.Ledger)
	}
	for _, total := range state.Totals {
		model := llm.Lookup(total.Model)
		if total.Model == status.Model && choice.Err == nil {
			model = choice.Client.Model
		}
		status.Spend = append(status.Spend, protocol.Spend{
			Model: total.Model, Usage: total.Usage, Requests: total.Requests, Cost: total.Cost,
			Unpriced: total.Unpriced, Window: window.Size(model, state.Ledger), MaxOutput: model.MaxOutput,
			Refreshes: total.Refreshes, RefreshCost: total.RefreshCost,
		})
	}
	main.Describe(&status)
	return status
}

// StatusChanged implements agent.Session.
func (s *Session) StatusChanged() {
	select {
	case s.statusDue <- struct{}{}:
	default:
	}
}

// sendStatus is for run alone, so that an older status never follows a newer one.
func (s *Session) sendStatus() { s.Emit(protocol.StatusChanged{Status: s.Status()}) }

// Commands implements protocol.Session.
func (s *Session) Commands() (list []protocol.Command) {
	for _, c := range s.Main().Commands() {
		list = append(list, protocol.Command{Name: c.Name, Aliases: c.Aliases, Hint: c.Hint, Description: c.Description, Instant: c.Instant})
	}
	return list
}

// modes are those that Shift+Tab visits. Bypassing is among them only for a user who began with it.
func (s *Session) modes() []protocol.Mode {
	modes := []protocol.Mode{protocol.ModeDefault, protocol.ModeAcceptEdits, protocol.ModePlan, protocol.ModeAuto}
	if s.options.MayBypass {
		modes = append(modes, protocol.ModeBypass)
	}
	return modes
}

// SetMode implements agent.Session. It takes a mode by any of its names.
func (s *Session) SetMode(name protocol.Mode) error {
	mode, err := guard.ParseMode(string(name))
	if err != nil {
		return err
	}
	if mode == protocol.ModeBypass && !s.options.MayBypass {
		return errors.New("bypassPermissions needs a session that was started with --allow-dangerously-skip-permissions")
	}
	defer s.update(s.sendStatus)
	return s.Main().Gate.SetMode(mode)
}
