//go:build unix

package disk

import (
	"os"

	"github.com/gofrs/flock"
)

// Lock is held by one holder at a time, and freed when its process ends. It hinders no use of its file.
type Lock = flock.Flock

// NewLock gives the lock of a file, which taking it makes if need be.
func NewLock(path string) *Lock { return flock.New(path) }

// NewFolderLock gives the lock of a folder.
func NewFolderLock(dir string) *Lock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
