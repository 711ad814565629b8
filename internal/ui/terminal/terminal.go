// Package terminal is the interactive front end. Bubble Tea runs its loop and
// decodes its keys; package screen does the drawing, so that finished rows and
// the live part below them change in one write.
package terminal

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"lathe/internal/protocol"
	"lathe/internal/sys/console"
	"lathe/internal/ui/terminal/screen"
)

// Options are what the terminal needs besides a session. Any may be left out.
type Options struct {
	Version string
	// Prompt is submitted at once, and Draft waits in the input.
	Prompt, Draft string
	// History is the file that keeps earlier prompts, each passed through Mask.
	History string
	Mask    func(string) string
	Project Project
	// KeyFiles hold the user's bindings. A later one wins.
	KeyFiles []string
	// Forgets says that the conversation will not be kept, so neither are its prompts.
	Forgets bool
}

// Run talks with the user until they leave or ctx ends, and then closes the session.
func Run(ctx context.Context, session protocol.Session, o Options) error {
	keys.Files = o.KeyFiles
	err := run(ctx, func(s *screen.Screen, tty *screen.TTY) *model {
		m := newModel(ctx, session, session.Events(), s, tty, o)
		m.feed.add(banner(o.Version, m.status.Root))
		return m
	})
	return errors.Join(err, session.Close())
}

func run(ctx context.Context, build func(*screen.Screen, *screen.TTY) *model) error {
	tty := &screen.TTY{In: os.Stdin, Out: os.Stdout}
	if err := tty.Take(); err != nil {
		return err
	}
	defer tty.Release()
	width, height := tty.Size()
	s := screen.New(tty.Out, width, height)
	// Nearly every terminal rewraps on a resize, but xterm and the Linux console do not.
	s.Reflows = os.Getenv("TMUX") != "" || os.Getenv("XTERM_VERSION") == "" && os.Getenv("TERM") != "linux"
	s.Links = hasLinks(os.Getenv)
	profile := colorprofile.Env(os.Environ())
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.ASCII
	}
	// Nothing waits for the answers, since a terminal may give none.
	s.Write(ansi.RequestKittyKeyboard)
	if profile >= colorprofile.ANSI256 {
		s.Write(ansi.RequestBackgroundColor)
	}

	m := build(s, tty)
	m.profile = profile
	m.background = hintedBackground()
	m.recolour()
	defer m.leave()
	program := tea.NewProgram(m, tea.WithInput(&screen.Input{File: tty.In}),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics(), tea.WithFPS(1), tea.WithColorProfile(profile))
	defer context.AfterFunc(ctx, func() { program.Send(tea.QuitMsg{}) })()
	resized, stopWatching := console.WatchSize(tty.Out)
	defer stopWatching()
	go func() {
		for range resized {
			program.Send(wakeMsg{})
		}
	}()
	_, err := program.Run()
	return err
}

// nextEvents waits for a batch, which is small so that a key never queues behind much.
func (m *model) nextEvents() tea.Msg {
	const most = 64
	first, open := <-m.events
	if !open {
		return tea.QuitMsg{}
	}
	batch := []protocol.Event{first}
	for len(batch) < most && len(m.events) > 0 {
		batch = append(batch, <-m.events)
	}
	return batch
}
