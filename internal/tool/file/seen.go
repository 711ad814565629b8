package file

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"lathe/internal/sys/textfile"
)

// sight is what the model last saw of one file.
type sight struct {
	digest string
	// encoding is the one that the contents were shown in.
	encoding textfile.Encoding
	// through is how many lines it has seen from the top with no gap, or whole.
	through int
	// inView lists the reads of these contents that are still in its window.
	inView []window
	// calls are the ids of the reads of these contents.
	calls []string
	// info is the file's state when digest was last checked; nil after Restore.
	info fs.FileInfo
	// told says that the model knows that the file has changed since.
	told bool
}

const (
	whole = math.MaxInt
	// mostWatched bounds the files that are checked before each request. An older
	// one that has changed is still found out when it is read or written.
	mostWatched = 200
	// partMark starts the stored digest of a file that was seen only in part.
	partMark = "part:"
	// encodingMark follows a stored digest, before the name of an encoding other than UTF-8.
	encodingMark = "@"
)

func (s *sight) stored() string {
	stored := s.digest
	if s.through != whole {
		stored = partMark + stored
	}
	if !s.encoding.IsUTF8() {
		stored += encodingMark + s.encoding.String()
	}
	return stored
}

// isOf reports whether the model saw these very contents, decoded in the same way.
func (s *sight) isOf(c contents) bool {
	return s != nil && s.digest == c.digest && s.encoding.String() == c.encoding.String()
}

func digestOf(raw []byte) string {
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:12])
}

// knowledge is how well the model knows some contents.
type knowledge int

const (
	unread knowledge = iota
	outdated
	partial
	complete
)

func (f *Files) knows(c contents) knowledge {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch s := f.seen[c.path]; {
	case s == nil:
		return unread
	case !s.isOf(c):
		return outdated
	case s.through != whole:
		return partial
	default:
		return complete
	}
}

// stillInView reports whether this very read is in the model's window.
func (f *Files) stillInView(c contents, w window) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.seen[c.path]
	return s.isOf(c) && slices.Contains(s.inView, w)
}

// sawRead records what w showed. Lasting says that it would show the same again.
func (f *Files) sawRead(call string, c contents, w window, v view, lasting bool) {
	f.update(c, func(s *sight) {
		s.calls = append(s.calls, call)
		if lasting {
			s.inView = append(s.inView, w)
		}
		if v.first-1 <= s.through {
			s.through = max(s.through, v.last)
		}
	})
}

// forget takes back a read that never reached the model as it was. The model may
// have had some of it, which is enough for an edit but not to replace the file.
func (f *Files) forget(c contents) {
	f.update(c, func(s *sight) { s.inView, s.through = nil, 0 })
}

// sawWrite records the contents that the model made out of ones that it knew.
func (f *Files) sawWrite(c contents, before knowledge) {
	if before < partial {
		f.knowsOfChange(c.path)
		return
	}
	f.update(c, func(s *sight) {
		if before == complete {
			s.through = whole
		}
	})
}

// knowsOfChange keeps ChangedOnDisk from reporting a change that the model made itself.
func (f *Files) knowsOfChange(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.seen[path]; s != nil {
		s.told = true
	}
}

func (f *Files) update(c contents, change func(*sight)) {
	f.mu.Lock()
	s, before := f.seen[c.path], ""
	if s.isOf(c) {
		before = s.stored()
	} else {
		s = &sight{digest: c.digest, encoding: c.encoding}
		f.seen[c.path] = s
	}
	f.watch(c.path)
	s.info, s.told = c.info, false
	change(s)
	after := s.stored()
	f.mu.Unlock()
	if after != before && f.OnSeen != nil {
		f.OnSeen(c.path, after)
	}
}

// watch makes a file the latest of those that ChangedOnDisk checks.
func (f *Files) watch(path string) {
	f.watched = slices.DeleteFunc(f.watched, func(watched string) bool { return watched == path })
	f.watched = append(f.watched, path)
}

// Seed counts a file as seen whole, unless it has changed since a time, or cannot be read.
func (f *Files) Seed(ctx context.Context, path string, asOf time.Time) {
	c, err := f.load(ctx, path, f.ws.Encodings.Of(path))
	if err == nil && c.info.ModTime().UnixMilli() <= asOf.UnixMilli() {
		f.update(c, func(s *sight) { s.through = whole })
	}
}

// Restore replaces what the model has seen with the digests that OnSeen gave.
func (f *Files) Restore(digests map[string]string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.seen)
	f.watched = slices.Collect(maps.Keys(digests)) // any of them may have changed since
	for path, stored := range digests {
		stored, label, _ := strings.Cut(stored, encodingMark)
		digest, part := strings.CutPrefix(stored, partMark)
		s := &sight{digest: digest}
		if !part {
			s.through = whole
		}
		if encoding, err := textfile.LookupEncoding(label); err == nil {
			s.encoding = encoding
			f.ws.Encodings.State(path, encoding)
		}
		f.seen[path] = s
	}
}

// OutOfView says that earlier results may be missing from the model's window,
// so the next Read of any file sends its text again. The results of the calls
// named were cut short, so the model has not seen those files whole.
func (f *Files) OutOfView(cutShort ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, s := range f.seen {
		if slices.ContainsFunc(s.calls, func(id string) bool { return slices.Contains(cutShort, id) }) {
			s.through = 0
			if f.OnSeen != nil {
				f.OnSeen(path, s.stored())
			}
		}
		s.inView = nil
	}
}

// ChangedOnDisk lists the absolute paths of seen files that something else has
// changed or removed. Each is listed once, until the model sees it again. A file
// is read only when its stat differs, so a mere touch is not reported.
func (f *Files) ChangedOnDisk() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var changed []string
	for _, path := range f.watched {
		s := f.seen[path]
		if s.told {
			continue
		}
		disk := f.ws.Disk(path)
		if info, err := os.Stat(disk); err == nil && sameState(info, s.info) {
			continue
		}
		if raw, info, err := textfile.Read(disk, maxFile); err == nil && digestOf(raw) == s.digest {
			s.info = info
			continue
		}
		s.told, s.inView = true, nil
		changed = append(changed, path)
	}
	f.watched = f.watched[max(len(f.watched)-mostWatched, 0):]
	slices.Sort(changed)
	return changed
}

func sameState(a, b fs.FileInfo) bool {
	return b != nil && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}
