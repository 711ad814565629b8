// Package disk does with files what each operating system does in its own way.
package disk

import "os"

// Open opens a file for reading. It does not wait on a pipe, and does not stop others from replacing or removing the file.
func Open(path string) (*os.File, error) { return open(path, os.O_RDONLY, true) }

// Create makes a new file that only the user can read, and opens it for reading and writing. It can be renamed and removed meanwhile.
func Create(path string) (*os.File, error) { return open(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, true) }

// OpenPlain is os.OpenFile for a file that exists and must not be a symbolic link. It does not wait on a pipe.
func OpenPlain(path string, flag int) (*os.File, error) { return open(path, flag, false) }
