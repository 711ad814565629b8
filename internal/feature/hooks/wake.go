package hooks

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/extend/hook"
	"lathe/internal/protocol"
)

// wakeMessage starts a turn for a hook's report. The report itself goes in as a reminder, since it is not the user's words.
const wakeMessage = "(A background hook has something to report.)"

// waker brings the reports of asyncRewake hooks to the main agent.
type waker struct {
	agent  *agent.Agent
	submit func(protocol.Submission) error
	// ended has an item after a hook has.
	ended chan struct{}

	mu      sync.Mutex
	reports []string
	// running counts the hooks that a script's turn waits for, and wakes the turns begun since the user last spoke.
	running, wakes int
	// busy says that a turn is running or on its way.
	busy bool
}

// begin notes that a hook has started, and gives the function that takes its report, which may be empty.
func (w *waker) begin(h *hook.Hook) (end func(report string)) {
	awaited := 1
	if h.Event == hook.SessionStart { // which may well watch for as long as the session lasts
		awaited = 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running += awaited
	return func(report string) {
		w.mu.Lock()
		w.running -= awaited
		if report != "" {
			w.reports = append(w.reports, fmt.Sprintf("The user's %s hook reports from the background:\n%s", h.Event, w.agent.Workspace().Fit(report, mostText)))
		}
		w.mu.Unlock()
		select {
		case w.ended <- struct{}{}:
		default:
		}
		w.wake()
	}
}

// wake starts a turn for the reports, if a person is there and nothing is running.
func (w *waker) wake() {
	w.mu.Lock()
	due := len(w.reports) > 0 && !w.busy && w.wakes < mostStopBlocks && w.agent.Session.Abilities().Dialogs
	if due {
		w.busy = true
		w.wakes++
	}
	w.mu.Unlock()
	if due {
		w.agent.Background(func(context.Context) { _ = w.submit(protocol.Prompt{Text: wakeMessage}) }) // only a closed session refuses
	}
}

// deliver tells the model of the reports.
func (w *waker) deliver() {
	w.mu.Lock()
	reports := w.reports
	w.reports = nil
	w.mu.Unlock()
	if len(reports) > 0 {
		w.agent.Window.Remind(strings.Join(reports, "\n\n"))
	}
}

// await reports whether there is something to deliver. A script will not be there later, so for one it waits for the hooks.
func (w *waker) await(ctx context.Context) bool {
	for {
		w.mu.Lock()
		reported, running := len(w.reports) > 0, w.running > 0
		w.mu.Unlock()
		if reported || !running || w.agent.Session.Abilities().Dialogs {
			return reported
		}
		select {
		case <-w.ended:
		case <-ctx.Done():
			return false
		}
	}
}

func (w *waker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}
