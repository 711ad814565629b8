package terminal

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/review"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

const (
	// frameTime spaces the frames of streaming output, and burstTime those of keys that come faster than fingers.
	frameTime = 16 * time.Millisecond
	burstTime = 2 * time.Millisecond
	spinTime  = 100 * time.Millisecond
	// settleTime is how long drawing rests after a resize. tmux reports sizes
	// only every 250 ms, and a frame for a stale width would leave rows behind.
	settleTime = 300 * time.Millisecond
	// longTurn is one from which the user has probably looked away.
	longTurn = 10 * time.Second
	hintTime = 2 * time.Second
)

// model is the whole state of the front end. Only the loop touches it.
type model struct {
	Options
	ctx     context.Context
	session protocol.Session
	events  <-chan protocol.Event
	screen  *screen.Screen
	tty     *screen.TTY
	profile colorprofile.Profile
	// now is read once for each message, and commands gathers what the message starts.
	now      time.Time
	commands []tea.Cmd

	status protocol.Status
	feed   feed
	todos  []protocol.Todo
	// began is when the running turn did, and zero between turns.
	began  time.Time
	queued []queued
	// dialogs wait their turn; the first is shown.
	dialogs []*dialog
	pager   *pager
	review  *review.Browser
	// covered says that the alternate screen is in use.
	covered bool

	draft   editor.Editor
	vim     editor.Vim
	stash   *editor.Editor
	history history
	menu    menu
	// typed is when a key last went to a draft that has not been sent since.
	typed time.Time
	// chord is the keys so far of one that is under way.
	chord []tea.Key
	hint  string
	// again is the action that goes further if it comes once more while its hint shows.
	again     keymap.Action
	hintUntil time.Time

	// title is the window's, and focused says that the terminal has reported having the focus.
	title      string
	focused    bool
	background background

	// tellsKeysApart says that the terminal does not send Shift+Enter as Enter, or Alt as Esc.
	tellsKeysApart bool

	showKeys, hideTodos, spoke bool

	keysSeen, pressed, drawn, restUntil, wakeAt time.Time
}

// wakeMsg asks only for a look at the clock and the terminal's size.
type wakeMsg struct{}

// doneMsg brings the result of background work into the loop.
type doneMsg func()

func newModel(ctx context.Context, session protocol.Session, events <-chan protocol.Event, s *screen.Screen, tty *screen.TTY, o Options) *model {
	if o.Forgets {
		o.History = ""
	}
	status := session.Status()
	return &model{
		Options: o, ctx: ctx, session: session, events: events, screen: s, tty: tty,
		status: status, feed: feed{root: status.Root, width: s.Width, links: s.Links}, history: history{path: o.History},
	}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	_, cmd := m.Update(doneMsg(func() {
		m.draft.Set(m.Draft)
		if m.Prompt != "" {
			m.send(protocol.Prompt{Text: m.Prompt})
		}
	}))
	return tea.Batch(cmd, m.nextEvents)
}

// View implements tea.Model. It is empty because Update draws.
func (*model) View() tea.View { return tea.View{} }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now, m.commands = time.Now(), nil
	m.measure()
	if !m.now.Before(m.hintUntil) {
		m.typeChord()
	}
	gap := burstTime
	switch msg := msg.(type) {
	case []protocol.Event:
		for _, event := range msg {
			m.handle(event)
		}
		gap = frameTime
		m.start(m.nextEvents)
	case tea.KeyPressMsg:
		if m.now.Sub(m.pressed) > burstTime {
			gap = 0
		}
		m.pressed = m.now
		m.press(msg.Key())
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.BackgroundColorMsg:
		m.background = background{known: true, dark: msg.IsDark()}
		m.recolour()
	case tea.FocusMsg:
		m.focused = true
	case tea.BlurMsg:
		m.focused = false
	case tea.KeyboardEnhancementsMsg:
		m.tellsKeysApart = msg.SupportsKeyDisambiguation()
	case doneMsg:
		msg()
		gap = 0
	}
	m.refresh(gap)
	return m, tea.Batch(m.commands...)
}

func (m *model) start(cmd tea.Cmd) { m.commands = append(m.commands, cmd) }

// measure asks the terminal itself, because the signal of a resize can come late.
func (m *model) measure() {
	if width, height := m.tty.Size(); width != m.screen.Width || height != m.screen.Height {
		m.screen.Resize(width, height)
		m.feed.width, m.restUntil = width, m.now.Add(settleTime)
	}
}

// refresh draws, unless the last frame is younger than gap, and sets a timer for
// the next thing that will change by itself. An idle terminal has no timer.
func (m *model) refresh(gap time.Duration) {
	if due := later(m.drawn.Add(gap), m.restUntil); m.now.Before(due) {
		m.wake(due)
		return
	}
	m.drawn = m.now
	m.retitle()
	if m.pager != nil {
		m.cover(m.pager.view(m.screen.Width, m.screen.Height))
		return
	}
	if m.review != nil {
		m.cover(m.reviewFrame())
		return
	}
	frame := m.frame()
	m.measure()
	if m.now.Before(m.restUntil) {
		m.wake(m.restUntil)
		return
	}
	m.screen.Draw(m.feed.take(), frame)
	m.wake(m.hintUntil)
	if len(m.dialogs) > 0 {
		m.wake(m.armsAt())
	} else if m.busy() {
		m.wake(m.now.Add(spinTime))
	}
}

func (m *model) wake(at time.Time) {
	if at.After(m.now) && (!m.wakeAt.After(m.now) || at.Before(m.wakeAt)) {
		m.wakeAt = at
		m.start(tea.Tick(at.Sub(m.now), func(time.Time) tea.Msg { return wakeMsg{} }))
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (m *model) busy() bool { return !m.began.IsZero() }

func (m *model) handle(event protocol.Event) {
	m.feed.show(event, m.now)
	switch e := event.(type) {
	case protocol.StatusChanged:
		m.status = e.Status
		m.recolour()
	case protocol.TodosChanged:
		m.todos = e.Todos
	case protocol.Opened:
		m.spoke = len(e.History) > 0
	case protocol.Replied:
		m.spoke = true
	case protocol.TurnStarted:
		m.began = m.now
	case protocol.Said:
		m.queued = slices.DeleteFunc(m.queued, func(p queued) bool { return p.ID == e.ID })
	case protocol.TurnEnded:
		m.began = (time.Time{})
		if e.Elapsed >= longTurn && e.Outcome != protocol.Interrupted {
			m.summon(cmp.Or(e.Error, e.Text, "Done."))
		}
		m.start(tea.Tick(time.Second, func(time.Time) tea.Msg { return doneMsg(m.shrink) }))
	case protocol.Asked:
		m.ask(e)
	case protocol.Withdrawn:
		m.dismiss(e.ID)
		if m.pager != nil && m.pager.question == e.ID {
			m.closePager()
		}
	case protocol.Review:
		m.openReview(e)
	case protocol.Copy:
		m.copy(e.Text)
	case protocol.Draft:
		m.draft.Paste(e.Text)
	case protocol.Quit:
		m.start(tea.Quit)
	}
}

// shrink gives a turn's garbage back to the system, which Go would take minutes to do.
func (m *model) shrink() {
	if !m.busy() {
		go debug.FreeOSMemory()
	}
}

// submit reports whether the session took it, and shows why if not.
func (m *model) submit(s protocol.Submission) bool {
	err := m.session.Submit(s)
	m.report(err)
	return err == nil
}

func (m *model) report(err error) {
	if err != nil {
		m.feed.show(protocol.Notice{Text: err.Error(), Warning: true}, m.now)
	}
}

// leave puts all that is left into the scrollback.
func (m *model) leave() {
	if m.covered {
		m.screen.Cover(false)
	}
	m.feed.settle(m.now)
	if m.spoke && !m.Forgets {
		m.feed.add(note(nil, text.Muted, "To go on: lathe --resume "+m.status.Conversation))
	}
	m.screen.Finish(m.feed.take())
}
