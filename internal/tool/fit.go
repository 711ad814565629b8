package tool

import (
	"errors"
	"os"
	"sync"
)

// Fit masks text, and returns it if it has at most limit bytes. Otherwise it
// returns its two ends, and names a file that holds all of it.
func (w *Workspace) Fit(text string, limit int) string {
	text = w.Masked(text)
	if len(text) <= limit {
		return text
	}
	path, err := w.Save("text", text)
	if err != nil {
		return WithNotes(Ends(text, limit), "The rest could not be saved: "+err.Error())
	}
	return WithNotes(Ends(text, limit), "All of it is in "+path+", for Read or Grep.")
}

// mostSaved is how many files of long text one agent keeps.
const mostSaved = 32

// savedFiles lists them, oldest first.
type savedFiles struct {
	mu    sync.Mutex
	paths []string
}

// Save writes text to a new file in Spill, and removes the oldest once there are too many.
func (w *Workspace) Save(kind, text string) (path string, err error) {
	if err := os.MkdirAll(w.Spill, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(w.Spill, kind+"-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	w.saved.mu.Lock()
	defer w.saved.mu.Unlock()
	w.saved.paths = append(w.saved.paths, file.Name())
	if len(w.saved.paths) > mostSaved {
		_ = os.Remove(w.saved.paths[0])
		w.saved.paths = w.saved.paths[1:]
	}
	return file.Name(), nil
}
