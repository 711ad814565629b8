// Package usershell makes commands feel like the user's own terminal. Each runs in a fresh shell, which is given
// the aliases, functions and options of the user's interactive shell, and the variables that earlier commands exported.
package usershell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// captureLimit is how long the user's start-up files may take.
const captureLimit = 5 * time.Second

// Loader reads the user's profile once, in the background.
type Loader struct {
	// Start begins to read it, unless that has begun already.
	Start func()

	done    chan struct{}
	profile *Profile
}

// NewLoader starts nothing yet. Program is the user's $SHELL.
func NewLoader(supervisor *proc.Supervisor, program, home string, warn func(string)) *Loader {
	l := &Loader{done: make(chan struct{}), profile: &Profile{}}
	script := captureScript(program)
	load := func() {
		defer close(l.done)
		profile, err := capture(supervisor, program, script, home)
		switch {
		case err == nil:
			l.profile = profile
		case !errors.Is(err, proc.ErrClosed):
			warn(fmt.Sprintf("Commands run without your aliases and functions, because `%s -i` %v.", program, err))
		}
	}
	l.Start = sync.OnceFunc(func() {
		if script == "" {
			close(l.done)
		} else {
			go load()
		}
	})
	return l
}

// capture runs in the home folder, because a start-up file may load what it finds in the working one.
func capture(supervisor *proc.Supervisor, program, script, home string) (*Profile, error) {
	var report bytes.Buffer
	tap, err := proc.NewTap(&report)
	if err != nil {
		return nil, err
	}
	defer tap.Release()
	flags := "-ic"
	if runtime.GOOS == "darwin" { // its terminals start login shells
		flags = "-lic"
	}
	command := proc.Command{Argv: []string{program, flags, script}, Dir: home, Extra: []*os.File{tap.File}}
	out, err := supervisor.Run(context.Background(), command, captureLimit)
	tap.Detach()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("took over %v to start", captureLimit)
	case err != nil:
		return nil, fmt.Errorf("did not start: %w", err)
	case out.Signal != "":
		return nil, proc.ErrClosed
	}
	profile, whole := parseProfile(report.String(), supervisor)
	if !whole {
		return nil, fmt.Errorf("ended in its start-up files, with %v", out.Status)
	}
	if filepath.Base(program) == "zsh" {
		profile.zsh = program
	}
	return profile, nil
}
