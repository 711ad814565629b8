package textfile

import (
	"context"
	"slices"
	"time"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

// Lock waits until no other process holds any of the files. Since a file is replaced by rename, it is
// the folder that is locked. One that is missing, or on a file system without locks, is passed over.
func Lock(ctx context.Context, files ...string) (unlock func(), err error) {
	var folders []string
	for _, path := range files {
		if path, err := follow(path); err == nil {
			folders = append(folders, filepath.Dir(path))
		}
	}
	slices.Sort(folders) // or two processes could each hold what the other waits for
	var held []*disk.Lock
	unlock = func() {
		for _, lock := range held {
			_ = lock.Unlock()
		}
	}
	for _, folder := range slices.Compact(folders) {
		lock := disk.NewFolderLock(folder)
		if locked, _ := lock.TryLockContext(ctx, time.Millisecond); locked {
			held = append(held, lock)
		}
	}
	if ctx.Err() != nil {
		unlock()
	}
	return unlock, ctx.Err()
}
