package conversation

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"lathe/internal/sys/disk"
)

// Reader reads a log as it was when opened. It takes no lock.
type Reader struct {
	Header Header
	// Damaged counts the lines that could not be decoded so far.
	Damaged int

	file *os.File
	size int64
	err  error
}

// Read opens the log at path.
func Read(path string) (*Reader, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, Header: Header{Version: Version, ID: idOf(path)}}
	if r.size, err = file.Seek(0, io.SeekEnd); err != nil {
		r.Close()
		return nil, err
	}
	for _, record := range r.between(0, min(r.size, headerBytes), "header") {
		if record.Header != nil {
			r.Header = *record.Header
		}
		break
	}
	r.Damaged = 0
	if r.Header.Version > Version {
		r.Close()
		return nil, fmt.Errorf("%s was written by a newer lathe (format %d; this one reads up to %d)", path, r.Header.Version, Version)
	}
	return r, nil
}

// headerBytes is room for a header with the longest path and opening.
const headerBytes = 8 << 10

// Close closes the file.
func (r *Reader) Close() { _ = r.file.Close() }

// Err is the read error that ended an iteration early, if any.
func (r *Reader) Err() error { return r.err }

// Records yields each sound record with its offset. Given kinds ("user",
// "result", …), it decodes only those.
func (r *Reader) Records(kinds ...string) iter.Seq2[int64, *Record] {
	return r.between(0, r.size, kinds...)
}

// RecordsFrom is Records from an offset on.
func (r *Reader) RecordsFrom(offset int64, kinds ...string) iter.Seq2[int64, *Record] {
	return r.between(offset, r.size, kinds...)
}

func (r *Reader) between(start, end int64, kinds ...string) iter.Seq2[int64, *Record] {
	return func(yield func(int64, *Record) bool) {
		lines := bufio.NewScanner(io.NewSectionReader(r.file, start, end-start))
		lines.Buffer(make([]byte, min(end-start+1, 256<<10)), maxLine)
		next := start
		lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			advance, line, err := bufio.ScanLines(data, atEOF)
			next += int64(advance)
			return advance, line, err
		})
		for offset := next; lines.Scan(); offset = next {
			line := lines.Bytes()
			// A crash can leave a run of NULs where records were, with a sound one right behind it.
			if bytes.IndexByte(line, 0) >= 0 {
				r.Damaged++
				line = line[bytes.LastIndexByte(line, 0)+1:]
			}
			if len(line) == 0 || len(kinds) > 0 && !slices.Contains(kinds, kindOf(line)) {
				continue
			}
			record := new(Record)
			if json.Unmarshal(line, record, lenient) != nil {
				r.Damaged++
				continue
			}
			if !yield(offset, record) {
				return
			}
		}
		r.err = errors.Join(r.err, lines.Err())
	}
}

// maxLine is far above any record: a request, and so a state, is at most 32 MB.
const maxLine = 1 << 30

func kindOf(line []byte) string {
	kind, _, _ := bytes.Cut(bytes.TrimPrefix(line[:min(len(line), 16)], []byte(`{"`)), []byte{'"'})
	return string(kind)
}

// StateAt gives the state that the records before an offset amount to.
func (r *Reader) StateAt(offset int64) (State, error) {
	for from := offset; ; {
		start, err := r.lastRestate(from)
		if err != nil {
			return State{}, err
		}
		var state State
		sound := start == 0
		for at, record := range r.between(start, offset) {
			sound = sound || at == start && record.Restate != nil
			if !sound {
				break
			}
			state.Apply(record)
		}
		if sound || r.err != nil {
			return state, r.err
		}
		from, r.Damaged = start, 0 // that restatement is damaged: build on the one before
	}
}

// lastRestate finds the last restatement that starts before an offset, or 0.
// A newline never stands inside a record, so the mark cannot be forged by content.
func (r *Reader) lastRestate(before int64) (int64, error) {
	mark := []byte("\n{\"restate\":")
	chunk := make([]byte, min(before, 1<<20))
	for end := before; end > int64(len(mark)); {
		start := max(0, end-int64(len(chunk)))
		if _, err := r.file.ReadAt(chunk[:end-start], start); err != nil {
			return 0, err
		}
		if bytes.Contains(chunk[:end-start], mark) { // the forward search is vectorised
			return start + int64(bytes.LastIndex(chunk[:end-start], mark)) + 1, nil
		}
		end = start + int64(len(mark))
	}
	return 0, nil
}

func (r *Reader) torn() bool {
	last := []byte{'\n'}
	_, _ = r.file.ReadAt(last, max(0, r.size-1))
	return last[0] != '\n'
}

// Turn is a message of the user's that the conversation can be rewound to.
type Turn struct{ ID, Text string }

// Turns lists the turns, oldest first, without those that a rewind took back.
func (r *Reader) Turns() (turns []Turn, err error) {
	for _, record := range r.surviving(0, "user", "assistant") { // a rewind may go back to before either
		if record.User != nil && !record.User.Steers {
			turns = append(turns, Turn{record.User.ID, record.User.Shown()})
		}
	}
	return turns, r.err
}

// Story gives the messages, replies and results in about the last limit bytes
// of the log, without those that a rewind took back, and says if that is all of them.
func (r *Reader) Story(limit int64) (records []*Record, whole bool) {
	start := max(0, r.size-limit)
	return r.surviving(start, "user", "assistant", "result"), start == 0
}

func (r *Reader) surviving(start int64, kinds ...string) (records []*Record) {
	for _, record := range r.between(start, r.size, append(kinds, "restate")...) {
		if record.Restate == nil {
			records = append(records, record)
		} else if record.Restate.Reason == Rewound {
			i := slices.IndexFunc(records, func(r *Record) bool { return r.id() == record.Restate.Before })
			records = records[:max(i, 0)]
		}
	}
	return records
}

// Damage is the notice for a log that could not be read whole.
func Damage(path string, lines int) string {
	return fmt.Sprintf("%s has %d damaged line(s), which were passed over. Every sound record was loaded.", path, lines)
}
