package terminal

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/review"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// beside runs work outside the loop, and then what that returns inside it.
func (m *model) beside(work func(context.Context) (then func())) {
	m.start(func() tea.Msg { return doneMsg(work(m.ctx)) })
}

func (m *model) openReview(offer protocol.Review) {
	if m.review != nil {
		return
	}
	root := m.feed.root
	m.review = review.Open(offer, review.Host{
		Keys: &keys, Go: m.beside, Close: m.closeReview,
		Name: func(path string) string { return short(path, root) },
		Edit: func(path string, line int, then func(error)) {
			m.away(func() error { return runEditorAt(path, line) }, then)
		},
	})
}

func (m *model) closeReview(comments string, send bool) {
	m.review = nil
	m.closePager()
	if comments == "" || send && m.send(protocol.Prompt{Text: comments}) {
		return
	}
	if m.draft.Text() != "" {
		comments = "\n\n" + comments
	}
	m.draft.Paste(comments)
}

// reviewFrame draws the review, which stays in front of a question.
func (m *model) reviewFrame() screen.Frame {
	var alert text.Line
	if len(m.dialogs) > 0 {
		alert = text.S(text.Warn|text.Bold, "? A question is waiting")
	}
	return m.review.View(m.screen.Width, m.screen.Height, alert)
}

func runEditorAt(path string, line int) error {
	name := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	defer lend()()
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap : INT QUIT; " + name + ` "$@"`, "sh"}, editorArguments(name, path, line)...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor %q failed (%w); $VISUAL or $EDITOR chooses it", name, err)
	}
	return nil
}

// editorArguments name a line as an editor takes it. One that is not known gets only the path, which cannot go wrong.
func editorArguments(editor, path string, line int) []string {
	for word := range strings.FieldsSeq(editor) {
		switch filepath.Base(strings.Trim(word, `"'`)) {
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
