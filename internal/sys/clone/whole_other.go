//go:build !darwin

package clone

import (
	"errors"
	"os"
)

// Whole is for a file system that clones only whole files, by a call of its own. Here there is none.
func Whole(*os.File, string) error { return errors.ErrUnsupported }
