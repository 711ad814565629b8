package disk

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// Lock is held by one holder at a time, and freed when its process ends. It hinders no use of its file.
// Windows keeps everyone else from a locked byte, and package flock locks the first. This locks one far past the end.
type Lock struct {
	path   string
	handle windows.Handle
}

// NewLock gives the lock of a file, which taking it makes if need be.
func NewLock(path string) *Lock { return &Lock{path: path} }

// NewFolderLock gives the lock of a folder. Windows locks only files, so one in the temporary folder stands for it.
func NewFolderLock(dir string) *Lock {
	return NewLock(filepath.Join(os.TempDir(), fmt.Sprintf("lathe-%.8x.lock", sha256.Sum256([]byte(strings.ToLower(dir))))))
}

// Path is the lock's file.
func (l *Lock) Path() string { return l.path }

// Lock waits for the lock.
func (l *Lock) Lock() error { return l.take(0) }

// TryLock takes the lock if it is free.
func (l *Lock) TryLock() (bool, error) {
	err := l.take(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

// TryLockContext tries for the lock until ctx ends.
func (l *Lock) TryLockContext(ctx context.Context, pause time.Duration) (bool, error) {
	for ctx.Err() == nil {
		if taken, err := l.TryLock(); taken || err != nil {
			return taken, err
		}
		time.Sleep(pause)
	}
	return false, ctx.Err()
}

func farByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

func (l *Lock) take(flags uint32) error {
	handle, err := OpenHandle(l.path, windows.GENERIC_READ, windows.OPEN_ALWAYS, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: l.path, Err: err}
	}
	if err := windows.LockFileEx(handle, flags|windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, farByte()); err != nil {
		_ = windows.CloseHandle(handle)
		return &fs.PathError{Op: "lock", Path: l.path, Err: err}
	}
	l.handle = handle
	return nil
}

// Unlock frees the lock, if it is held.
func (l *Lock) Unlock() error {
	handle := l.handle
	if handle == 0 {
		return nil
	}
	l.handle = 0
	return errors.Join(windows.UnlockFileEx(handle, 0, 1, 0, farByte()), windows.CloseHandle(handle))
}
