// Package terminal is the interactive front end. Bubble Tea runs its loop and
// decodes its keys; package screen does the drawing, so that finished rows and
// the live part below them change in one write.
package terminal

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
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
	// Forgets says that the conversation will not be kept, so neither are its prompts.
	Forgets bool
}

// Run talks with the user until they leave or ctx ends, and then closes the session.
func Run(ctx context.Context, session protocol.Session, o Options) error {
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
	hint := os.Getenv("COLORFGBG")
	background, err := strconv.Atoi(hint[strings.LastIndexByte(hint, ';')+1:])
	s.Palette = paletteFor(profile, err == nil, background < 7 || background == 8)
	// Nothing waits for the answers, since a terminal may give none.
	if s.Write(ansi.RequestKittyKeyboard); profile >= colorprofile.ANSI256 {
		s.Write(ansi.RequestBackgroundColor)
	}

	m := build(s, tty)
	m.profile = profile
	defer m.leave()
	program := tea.NewProgram(m, tea.WithInput(&screen.Input{File: tty.In}),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics(), tea.WithFPS(1), tea.WithColorProfile(profile))
	defer context.AfterFunc(ctx, func() { program.Send(tea.QuitMsg{}) })()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer close(resized)
	defer signal.Stop(resized)
	go func() {
		for range resized {
			program.Send(wakeMsg{})
		}
	}()
	_, err = program.Run()
	return err
}

// paletteFor picks the colours for a terminal, whose background may be known.
func paletteFor(profile colorprofile.Profile, known, dark bool) *text.Palette {
	switch {
	case profile < colorprofile.ANSI:
		return text.Colourless
	case !known || profile == colorprofile.ANSI:
		return text.Basic
	case !dark:
		return text.Light
	case profile == colorprofile.TrueColor:
		return text.Dusk
	}
	return text.Dark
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
