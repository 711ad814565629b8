package checkpoint

import (
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/watch"
)

// lookout spares a large area the stat of every file, by asking the kernel which have changed.
type lookout struct {
	watcher *watch.Watcher
	mark    watch.Mark
	// listings counts them, since a process that runs one command gains nothing by watching.
	listings int
	// swept is when every file was last looked at with every folder watched. Zero means that the next listing must do so.
	swept time.Time
}

// sweepEvery bounds how long a change can hide that makes no event, as one through an open mapping does.
const sweepEvery = 30 * time.Second

// suspects says which of the known entries may have changed. Nil stands for all.
func (a *area) suspects(known []entry) func(*entry) bool {
	l := &a.lookout
	l.listings++
	if l.listings <= 2 || len(known) < a.store.Limits.Watched {
		return nil
	}
	if l.watcher == nil {
		l.watcher = watch.New(a.root)
	}
	changed, mark, sure := l.watcher.Since(l.mark)
	l.mark = mark
	if !sure || time.Since(l.swept) > sweepEvery {
		l.watchAll(known)
		return nil
	}
	touched := map[string]bool{}
	for _, path := range changed {
		touched[path], touched[filepath.Dir(path)] = true, true
	}
	return func(e *entry) bool { return e.Linked || e.gap != covered || touched[e.Path] }
}

func (l *lookout) watchAll(known []entry) {
	l.swept = time.Now()
	if !l.watcher.Working() {
		return
	}
	l.watcher.Add("")
	for i := range known {
		if e := &known[i]; e.Kind == walk.Dir && e.gap == covered {
			l.watcher.Add(e.Path)
		}
	}
}

// noteNew has the next listing sweep if this one found a folder that is not watched.
func (l *lookout) noteNew(known *snapshot, entries []entry) {
	if l.watcher == nil {
		return
	}
	pairs(known.entries, entries, func(was, now *entry) {
		fresh := now != nil && (was == nil || was.Inode != now.Inode || was.gap != now.gap || was.Kind != now.Kind)
		if fresh && now.Kind == walk.Dir {
			l.swept = time.Time{}
		}
	})
}

// Close gives the watches back to the system.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.areas {
		if a.lookout.watcher != nil {
			a.lookout.watcher.Close()
		}
	}
}
