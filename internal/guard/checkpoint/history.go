package checkpoint

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// The history is a journal of records, one to a line, and a folder of the
// contents that they name by hash.
const historyVersion = 1

const (
	stepRecord = "step"
	undoRecord = "undo"
	redoRecord = "redo"
)

type record struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Began   time.Time `json:"began,omitzero"`
	Origin
	// Named marks a step that covered only the files that its call named, so its changes are surely its own.
	Named bool `json:"named,omitempty"`
	// Git, for the changes to a repository's data, says what they amount to.
	Git string `json:"git,omitempty"`
	// Head is the commit that was checked out before the changes.
	Head string `json:"head,omitempty"`
	// The content of each change's Before is among the objects.
	Changes []change `json:"changes,omitempty"`
	// Uncovered describes the changes that were seen but cannot be restored, and
	// Unseen lists the folders in which changes are not even seen.
	Uncovered []string `json:"uncovered,omitempty"`
	Unseen    []string `json:"unseen,omitempty"`
	// Reverts names the steps that an undo took back, or the undo that a redo did.
	Reverts []string `json:"reverts,omitempty"`
	// Amends are the parts of steps that an undo took back.
	Amends []amendment `json:"amends,omitempty"`
	// Interrupted marks a step that was recorded only after lathe had been killed, or the disk had been full.
	// It may include changes that others made in the meantime.
	Interrupted bool `json:"interrupted,omitempty"`
	// Expired marks a record whose changes were dropped to stay within the limit.
	Expired bool `json:"expired,omitempty"`
}

// objects names the contents that the record needs.
func (r *record) objects() (hashes []string) {
	for _, c := range r.Changes {
		if c.Before.Hash != "" {
			hashes = append(hashes, c.Before.Hash)
		}
	}
	for _, a := range r.Amends {
		if a.After != nil {
			hashes = append(hashes, a.After.Hash)
		}
	}
	return hashes
}

func (s *Store) journal() string           { return filepath.Join(s.history, "journal.jsonl") }
func (s *Store) object(hash string) string { return filepath.Join(s.history, "objects", hash) }

func (s *Store) journalSize() int64 {
	e, _ := walk.Lstat(s.journal())
	return e.Size
}

// restoredMark is a file whose date is no earlier than that of the last undo or redo.
func (s *Store) restoredMark() string { return filepath.Join(s.history, "restored") }

func (s *Store) markRestored() error {
	now := time.Now() // the file system's own clock is coarser, and may lag
	return errors.Join(os.WriteFile(s.restoredMark(), nil, 0o600), os.Chtimes(s.restoredMark(), now, now))
}

func (s *Store) lastRestored() time.Time {
	e, _ := walk.Lstat(s.restoredMark())
	return time.Unix(0, e.Mtime)
}

// keep stores a state's content, and says how many bytes that added.
func (s *Store) keep(st state, content []byte) (int64, error) {
	if st.Kind != file && st.Kind != link {
		return 0, nil
	}
	if info, err := os.Stat(s.object(st.Hash)); err == nil && info.Size() == int64(len(content)) {
		return 0, nil
	}
	if err := os.WriteFile(s.object(st.Hash), content, 0o600); err != nil {
		_ = os.Remove(s.object(st.Hash))
		return 0, err
	}
	return int64(len(content)), nil
}

func (s *Store) load(hash string) ([]byte, error) {
	content, err := os.ReadFile(s.object(hash))
	if sum := sha256.Sum256(content); err != nil || hex.EncodeToString(sum[:]) != hash {
		return nil, errors.New("its saved copy is missing or damaged")
	}
	return content, nil
}

// append adds a record, whose objects took the given bytes.
func (s *Store) append(r record, stored int64) error {
	r.Version = historyVersion
	r.ID = rand.Text()
	r.Time = time.Now().UTC()
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	journal, err := os.OpenFile(s.journal(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The newline goes first, so that a line torn by a crash cannot take this one with it.
	_, err = journal.Write(append([]byte("\n"), line...))
	if err := errors.Join(err, journal.Close()); err != nil {
		return err
	}
	usage, err := os.OpenFile(filepath.Join(s.history, "usage"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var digits [20]byte
	_, _ = usage.Read(digits[:])
	used, _ := strconv.ParseInt(string(digits[:]), 10, 64)
	used += stored + int64(len(line))
	if used > s.Limits.History {
		used, err = s.trim()
	}
	_, writeErr := usage.WriteAt(fmt.Appendf(nil, "%020d", used), 0)
	return errors.Join(err, writeErr, usage.Close())
}

// records reads the journal, oldest first, and counts the lines that it could not.
func (s *Store) records() (records []record, damaged int, err error) {
	data, err := os.ReadFile(s.journal())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	for line := range bytes.Lines(data) {
		var r record
		switch err := json.Unmarshal(line, &r); {
		case r.Version > historyVersion:
			return nil, 0, fmt.Errorf("%s was written by a later release of lathe", s.journal())
		case err == nil:
			for i, c := range r.Changes {
				r.Changes[i].Root = name(s.relocate(string(c.Root)))
			}
			records = append(records, r)
		case len(bytes.TrimSpace(line)) > 0:
			damaged++
		}
	}
	return records, damaged, nil
}

// trim drops the oldest changes until half the limit is used, and says how much
// is. The latest record always stays. Those dropped leave a line that says so.
func (s *Store) trim() (used int64, err error) {
	records, _, err := s.records()
	if err != nil {
		return 0, err
	}
	needed := map[string]bool{}
	var lines [][]byte
	expired := 0
	for i, r := range slices.Backward(records) {
		line, _ := json.Marshal(r)
		size := int64(len(line))
		for _, hash := range r.objects() {
			if !needed[hash] {
				if info, err := os.Stat(s.object(hash)); err == nil {
					size += info.Size()
				}
			}
		}
		if expired > 0 || used+size > s.Limits.History/2 && i < len(records)-1 {
			expired++
			if expired > 1000 {
				break
			}
			r.Changes = nil
			r.Amends = nil
			r.Uncovered = nil
			r.Unseen = nil
			r.Expired = true
			line, _ = json.Marshal(r)
			size = 0
		}
		for _, hash := range r.objects() {
			needed[hash] = true
		}
		used, lines = used+size, append(lines, line)
	}
	slices.Reverse(lines)
	if err := textfile.Write(s.journal(), bytes.Join(lines, []byte("\n")), 0o600); err != nil {
		return 0, err
	}
	objects, err := os.ReadDir(s.object(""))
	for _, object := range objects {
		if !needed[object.Name()] {
			err = errors.Join(err, os.Remove(s.object(object.Name())))
		}
	}
	return used, err
}
