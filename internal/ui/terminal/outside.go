package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// away lends the terminal to work, and then calls back in the loop.
func (m *model) away(work func() error, then func(error)) {
	m.start(tea.Exec(errand(func() error {
		m.closePager()
		m.screen.Finish(m.feed.take())
		m.tty.Release()
		return errors.Join(work(), m.tty.Take())
	}), func(err error) tea.Msg { return doneMsg(func() { then(err) }) }))
}

// errand is a function that Bubble Tea runs with its reader of keys stopped.
type errand func() error

func (e errand) Run() error        { return e() }
func (errand) SetStdin(io.Reader)  {}
func (errand) SetStdout(io.Writer) {}
func (errand) SetStderr(io.Writer) {}

// loans counts the editors that have the terminal, or had it a moment ago. Like signals, it is the process's.
var loans atomic.Int32

// Lent reports whether Ctrl+C, which signals lathe and the user's editor alike, is meant for the editor.
func Lent() bool { return loans.Load() > 0 }

// lend keeps the keyboard's signals from ending lathe, until end is called.
func lend() (end func()) {
	quits := make(chan os.Signal, 1)
	signal.Notify(quits, syscall.SIGQUIT)
	loans.Add(1)
	return func() { // lathe may hear of a signal after the editor has died of it
		time.AfterFunc(time.Second, func() {
			loans.Add(-1)
			signal.Stop(quits)
		})
	}
}

// borrow does the work for which a question wants the terminal.
func borrow(e protocol.Asked) error {
	if e.Lend == nil {
		return runEditor(e.Edit, 0)
	}
	defer lend()()
	return e.Lend(os.Stdin, os.Stdout)
}

// runEditor opens a file at a line, or where the editor likes if that is 0.
func runEditor(path string, line int) error {
	name := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), defaultEditor)
	defer lend()()
	cmd, err := editorCommand(name, editorArguments(name, path, line))
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = cmd.Run()
	}
	if err != nil {
		return fmt.Errorf("the editor %q failed (%w); $VISUAL or $EDITOR chooses it", name, err)
	}
	return nil
}

// editorArguments name a line as an editor takes it. One that is not known gets only the path, which cannot go wrong.
func editorArguments(editor, path string, line int) []string {
	if line == 0 {
		return []string{path}
	}
	for word := range strings.FieldsSeq(editor) {
		program := filepath.Base(strings.Trim(word, `"'`))
		switch strings.TrimSuffix(strings.TrimSuffix(program, ".exe"), ".cmd") {
		case "vi", "vim", "nvim", "gvim", "mvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "joe", "mg", "gedit", "editor":
			return []string{fmt.Sprint("+", line), path}
		case "code", "code-insiders", "codium", "cursor", "windsurf":
			return []string{"--goto", fmt.Sprint(path, ":", line)}
		case "subl", "zed", "hx", "helix":
			return []string{fmt.Sprint(path, ":", line)}
		case "idea", "goland", "pycharm", "webstorm", "clion", "kate", "mate":
			return []string{"--line", fmt.Sprint(line), path}
		}
	}
	return []string{path}
}

// editText has the user change a text in their editor, in a temporary file whose name fits the pattern.
func (m *model) editText(pattern, text string, then func(edited string, err error)) {
	m.away(func() error {
		file, err := os.CreateTemp("", pattern)
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.WriteString(text)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := runEditor(file.Name(), 0); err != nil {
			return err
		}
		text, err = textfile.ReadText(file.Name())
		return err
	}, func(err error) { then(text, err) })
}

func (m *model) editDraft() {
	message, _ := m.draft.Message()
	m.editText("lathe-prompt-*.md", message, func(edited string, err error) {
		m.report(err)
		if err == nil {
			m.draft.Set(strings.TrimRight(strings.ReplaceAll(edited, "\r\n", "\n"), "\n"))
		}
	})
}
