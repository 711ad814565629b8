//go:build !linux

package watch

// kernel is absent: other systems deliver their events late, or want every file held open.
type kernel struct{}

func openKernel() *kernel               { return nil }
func (*kernel) close()                  {}
func (*kernel) add(_, _ string) bool    { return false }
func (*kernel) drain(func(string)) bool { return false }
