//go:build unix

package proc

import "runtime"

// Browse tries to show a web page in the desktop's browser.
func (s *Supervisor) Browse(address string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	_, _ = s.Start(Command{Argv: []string{opener, address}}) // the caller has shown the address
}
