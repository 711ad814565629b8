// Package watch tells a running process which of a project's files have changed, so that it need not
// walk them all. The kernel queues an event before the call that caused it returns, so whoever asks
// sees every change that was made before. Where that does not hold, the answer is "not sure".
package watch

import "sync"

// maxJournal bounds the paths that are remembered for those who have not asked yet.
const maxJournal = 4096

// Watcher follows the folders of one tree. Any number of users may share it, each with its own Mark.
type Watcher struct {
	root string

	mu      sync.Mutex
	kernel  *kernel // nil once it has failed or been closed
	journal []string
	first   Mark // of journal[0]
}

// Mark is a point in a Watcher's history. Nothing is sure since the zero Mark.
type Mark int64

// New returns a watcher of no folder yet. On a system that cannot watch, it is never sure.
func New(root string) *Watcher { return &Watcher{root: root, kernel: openKernel(), first: 1} }

// Add follows the entries of a folder, given from the root, which is "". Call it before listing them.
func (w *Watcher) Add(folder string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kernel != nil && !w.kernel.add(w.root, folder) {
		w.kernel.close()
		w.kernel = nil
	}
}

// Since returns the files that may have been written, made or removed since a mark, and the mark for
// the next call. If it is not sure of them, as when a folder has changed, the caller must walk.
func (w *Watcher) Since(mark Mark) (paths []string, next Mark, sure bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kernel == nil {
		return nil, 0, false
	}
	complete := w.kernel.drain(func(path string) { w.journal = append(w.journal, path) })
	sure = complete && mark >= w.first
	if sure {
		paths = w.journal[mark-w.first:]
	}
	if !complete || len(w.journal) > maxJournal {
		w.first += Mark(len(w.journal)) + 1
		w.journal = nil
	}
	return paths, w.first + Mark(len(w.journal)), sure
}

// Working reports whether the watcher can ever be sure again.
func (w *Watcher) Working() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.kernel != nil
}

// Close gives the watches back to the system.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kernel != nil {
		w.kernel.close()
		w.kernel = nil
	}
}
