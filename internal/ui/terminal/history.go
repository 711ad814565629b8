package terminal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
)

const (
	// historyBytes is how much of the file's end is recalled.
	historyBytes = 1 << 20
	// A longer prompt is recalled only in this run; the conversation has it for good.
	longestSaved = 32 << 10
)

// history is the user's earlier prompts, in a file of JSON lines that every
// instance appends to. It is read when it is first wanted.
type history struct {
	path    string
	loaded  bool
	prompts []string // oldest first
	// back counts the steps taken from the draft that is set aside.
	back  int
	aside editor.Editor
}

type historyRecord struct {
	Version int    `json:"v"`
	Text    string `json:"text"`
	// Conversation lets the prompt be deleted with it.
	Conversation string `json:"conversation,omitempty"`
}

// recent reads the file's end. Its first line may be cut, and then does not decode.
func (h *history) recent() []byte {
	file, err := os.Open(h.path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-historyBytes, io.SeekEnd) // a shorter file is read from its start
	data, _ := io.ReadAll(file)
	return data
}

func (h *history) load() {
	if h.loaded {
		return
	}
	h.loaded = true
	for line := range bytes.Lines(h.recent()) {
		var r historyRecord
		if json.Unmarshal(line, &r) == nil && r.Text != "" {
			h.prompts = append(h.prompts, r.Text)
		}
	}
	h.prompts = slices.Compact(h.prompts)
}

func (h *history) add(conversation, prompt string) error {
	if h.path == "" || len(prompt) > longestSaved {
		h.load()
	}
	h.back = 0
	if h.loaded {
		h.prompts = slices.Compact(append(h.prompts, prompt))
	}
	if h.path == "" || len(prompt) > longestSaved {
		return nil
	}
	line, _ := json.Marshal(historyRecord{1, prompt, conversation})
	_ = os.MkdirAll(filepath.Dir(h.path), 0o700) // opening reports the cause
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.Write(append(line, '\n'))
		err = errors.Join(err, file.Close(), h.trim())
	}
	if err != nil {
		h.path = "" // once is enough to say so
		return fmt.Errorf("the prompt history is not being saved: %w", err)
	}
	return nil
}

// trim drops what is too old to be recalled, once that is half of the file.
func (h *history) trim() error {
	if info, err := os.Stat(h.path); err != nil || info.Size() < 2*historyBytes {
		return err
	}
	return textfile.Write(h.path, h.recent(), 0o600)
}

// step is Up (-1) or Down (1): a row of the draft, or past its edge a queued or an earlier prompt.
func (m *model) step(by int) {
	h := &m.history
	if m.draft.Vertical(by, m.screen.Width-2) {
		return
	}
	if by < 0 && h.back == 0 && m.unqueue() {
		return
	}
	h.load()
	back := h.back - by
	if back < 0 || back > len(h.prompts) {
		return
	}
	if h.back == 0 {
		h.aside = m.draft
	}
	h.back, m.draft = back, h.aside
	if back > 0 {
		m.draft = editor.Editor{}
		m.draft.Set(h.prompts[len(h.prompts)-back])
	}
}

func (m *model) searchHistory() {
	m.history.load()
	d := &dialog{id: "history", kind: keymap.HistorySearch, Choice: protocol.Choice{Title: "Earlier prompts", Search: true}}
	seen := map[string]bool{}
	for _, prompt := range slices.Backward(m.history.prompts) {
		if !seen[prompt] {
			seen[prompt] = true
			d.Options = append(d.Options, protocol.Option{Value: prompt, Label: prompt})
		}
	}
	d.reply = func(picked []string, _ string, ok bool) {
		m.dismiss(d.id)
		if ok {
			m.draft.Set(picked[0])
		}
	}
	m.open(d)
}
