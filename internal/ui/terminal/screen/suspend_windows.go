package screen

import "errors"

// Suspend fails: no shell here can continue a program.
func Suspend() error {
	return errors.New("lathe cannot be suspended on Windows; !command runs a command")
}
