package conversation

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"lathe/internal/conversation/transcript"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
)

// Mirror keeps a copy of a log in Claude Code's format, for the programs that parse that. It is safe for concurrent use.
type Mirror struct {
	log *Log

	mu     sync.Mutex
	writer transcript.Writer
	// copied is how much of the log it has.
	copied int64
}

// NewMirror writes nothing until Update.
func NewMirror(log *Log) *Mirror { return &Mirror{log: log} }

// Path is the copy's file. Like the log, it is not on disk before the first message.
func (m *Mirror) Path() string { return filepath.Join(m.log.Folder(), "claude", m.log.ID()+extension) }

// Update brings the copy up to date.
func (m *Mirror) Update() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.log.mu.Lock() // so that no record is half written
	reader, err := Read(m.log.path)
	m.log.mu.Unlock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer reader.Close()
	flags := os.O_APPEND
	if m.copied == 0 {
		flags = os.O_TRUNC
		m.writer = transcript.Writer{Session: m.log.ID(), Root: reader.Header.Root}
	}
	var rows []byte
	for _, record := range reader.RecordsFrom(m.copied, "user", "note", "assistant", "result", "restate") {
		rows = m.appendRows(rows, record)
	}
	m.copied = 0 // if this fails, the next one starts again
	if err := appendTo(m.Path(), flags, rows); err != nil {
		return err
	}
	m.copied = reader.size
	return nil
}

func (m *Mirror) appendRows(rows []byte, r *Record) []byte {
	entry := transcript.Entry{At: r.At}
	switch {
	case r.User != nil:
		entry.Kind = transcript.Prompt
		entry.ID = r.User.ID
		entry.Blocks = []llm.Block{llm.Text(r.User.Text)}
	case r.Note != nil:
		entry.Kind = transcript.Context
		entry.Blocks = []llm.Block{llm.Text(r.Note.Text)}
	case r.Assistant != nil:
		entry.Kind = transcript.Reply
		entry.ID = r.Assistant.ID
		entry.Model = r.Assistant.Model
		entry.Blocks = r.Assistant.Message.Blocks
	case r.Result != nil:
		entry.Kind = transcript.Result
		entry.ID = r.Result.ID
		entry.Blocks = r.Result.Content
		entry.IsError = r.Result.IsError
	default:
		if r.Restate != nil && r.Restate.Reason == Rewound {
			m.writer.Rewind(r.Restate.Before)
		}
		return rows
	}
	return m.writer.Append(rows, entry)
}

func appendTo(path string, flags int, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
