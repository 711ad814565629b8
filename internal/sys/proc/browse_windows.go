package proc

import (
	"net/url"

	"golang.org/x/sys/windows"
)

// Browse tries to show a web page in the desktop's browser. That is in no job, or it would close with lathe.
func (s *Supervisor) Browse(address string) {
	// Windows would just as readily start a program that the address named.
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return
	}
	if page, err := windows.UTF16PtrFromString(address); err == nil {
		_ = windows.ShellExecute(0, nil, page, nil, nil, windows.SW_SHOWNORMAL) // the caller has shown the address
	}
}
