package sharedtmp

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// record holds when each of a conversation's entries was last changed. One that
// has changed since may be someone else's by now, under the same name.
type record map[string]time.Time

// Resume takes back what an earlier run of a conversation left in /tmp, and has Close write its record anew.
func (f *Folder) Resume(recordPath string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.records, recordPath) {
		return
	}
	f.records = append(f.records, recordPath)
	var left record
	data, _ := os.ReadFile(recordPath)
	_ = json.Unmarshal(data, &left) // without a record, using those entries asks
	for name, changed := range left {
		_, own := f.own[name]
		if info := stat(filepath.Join(f.host, name)); !own && info != nil && info.ModTime().Equal(changed) {
			f.own[name] = nil
		}
	}
}

func (f *Folder) writeRecords() {
	left := record{}
	for name := range f.own {
		if info := stat(filepath.Join(f.host, name)); info != nil {
			left[name] = info.ModTime()
		}
	}
	data, _ := json.Marshal(left)
	for _, path := range f.records {
		if len(left) == 0 {
			_ = os.Remove(path)
		} else if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = textfile.Write(path, data, 0o600)
		}
	}
	f.records = nil
}
