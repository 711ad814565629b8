package conversation

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

// Log is a conversation that is open for appending, by this process alone. It
// is safe for concurrent use.
type Log struct {
	// Mask, if set before the first record, replaces the secrets in all that enters the log.
	Mask func(string) string

	header Header
	path   string

	mu    sync.Mutex
	state State
	file  io.WriteCloser
	lock  *disk.Lock
	// unwritten is what the disk has not taken yet. It goes out before anything
	// newer, so a full disk delays records and loses none.
	unwritten []byte
	err       error
	closed    bool
}

// New starts a conversation. Nothing is on disk until its first message.
func New(path, id, root string) *Log {
	return &Log{path: path, header: Header{Version: Version, ID: id, Root: root}}
}

// Open resumes the conversation at path. It also says how many damaged lines it passed over.
func Open(path string) (log *Log, damaged int, err error) {
	log = &Log{path: path}
	defer func(opened *Log) {
		if err != nil {
			_ = opened.Close()
		}
	}(log)
	if err := log.open(0); err != nil {
		return nil, 0, err
	}
	reader, err := Read(path)
	if err != nil {
		return nil, 0, err
	}
	defer reader.Close()
	log.header = reader.Header
	if log.state, err = reader.StateAt(reader.size); err != nil {
		return nil, 0, err
	}
	if reader.torn() {
		log.unwritten = []byte{'\n'}
	}
	return log, reader.Damaged, nil
}

// ErrBusy means that another process has the conversation open.
var ErrBusy = errors.New("it is open in another lathe; add --fork-session to go on in a copy")

func (l *Log) open(flags int) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return err
	}
	l.file = file
	l.lock, err = lock(l.path)
	return err
}

// lock takes a log for this process. The kernel frees it when the process ends.
func lock(path string) (*disk.Lock, error) {
	lock := disk.NewLock(path)
	if taken, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !taken {
		return nil, fmt.Errorf("conversation %s: %w", idOf(path), ErrBusy)
	}
	return lock, nil
}

// ID names the conversation.
func (l *Log) ID() string { return l.header.ID }

// Path is the log's file.
func (l *Log) Path() string { return l.path }

// Folder holds the logs of the conversation's sub-agents.
func (l *Log) Folder() string { return FolderOf(l.path) }

// State is a snapshot of the conversation as it stands.
func (l *Log) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// Append adds a record to the state and to the file. Once it returns, the
// record outlives the process, unless Err says otherwise.
func (l *Log) Append(r Record) {
	if l.Mask != nil {
		r = r.masked(l.Mask)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if r.Restate != nil {
		r.Restate.State.Ledger = l.state.Ledger
	}
	if r.User != nil && l.header.Opening == "" {
		l.header.Opening = opening(r.User)
	}
	l.state.Apply(&r)
	l.unwritten = appendLine(l.unwritten, r)
	if l.file != nil || len(l.state.Said) > 0 {
		l.flush()
	}
	if r.Title != "" {
		l.saveLabel()
	}
}

// Err tries again to write what is pending, and says why it still cannot be.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		l.flush()
	}
	return l.err
}

func (l *Log) flush() {
	l.err = nil
	if err := l.write(); err != nil {
		l.err = fmt.Errorf("cannot save the conversation: %w", err)
	}
}

func (l *Log) write() error {
	if l.file == nil {
		if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
		if err := l.open(os.O_CREATE | os.O_EXCL); err != nil {
			return err
		}
		l.unwritten = append(appendLine(nil, Record{Header: &l.header}), l.unwritten...)
		l.saveLabel()
	}
	n, err := l.file.Write(l.unwritten)
	l.unwritten = l.unwritten[:copy(l.unwritten, l.unwritten[n:])]
	if len(l.unwritten) == 0 && cap(l.unwritten) > 256<<10 {
		l.unwritten = nil
	}
	return err
}

// Close frees the conversation for other processes.
func (l *Log) Close() error {
	err := l.Err()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	if l.file != nil {
		err = errors.Join(err, l.file.Close())
	}
	if l.lock != nil {
		err = errors.Join(err, l.lock.Unlock())
	}
	return err
}

// lenient keeps one bad byte in a tool's output from costing a whole record.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func appendLine(line []byte, r Record) []byte {
	if r.At.IsZero() {
		r.At = time.Now().UTC().Truncate(time.Millisecond)
	}
	w := appender{line}
	if err := json.MarshalWrite(&w, &r, lenient); err != nil {
		panic(err) // every raw value in a record was checked when it came in
	}
	return append(w.bytes, '\n')
}

type appender struct{ bytes []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.bytes = append(a.bytes, p...)
	return len(p), nil
}

func opening(input *Input) string {
	text := input.Shown()
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 1000)]), " "))
	return string(runes[:min(len(runes), 100)])
}
