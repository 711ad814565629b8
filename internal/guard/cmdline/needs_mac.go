package cmdline

// Each row is as in needs.go.
var (
	usesKeychain = [...]string{"security codesign:"}
	usesDesktop  = [...]string{"open osascript pbcopy pbpaste launchctl defaults:", "xcrun: simctl"}
	// confinesItself starts a sandbox, which cannot be done inside another.
	confinesItself = [...]string{"xcodebuild sandbox-exec:", "swift: build test run package"}
)

// needsOnMac is the part of Needs that holds only for macOS.
func (c *Command) needsOnMac() string {
	program, operands := c.Program()
	switch {
	case listed(usesKeychain[:], program, operands):
		return "your credentials"
	case listed(usesDesktop[:], program, operands):
		return "a service on your machine"
	case listed(confinesItself[:], program, operands):
		return "to start a sandbox of its own"
	}
	return ""
}
