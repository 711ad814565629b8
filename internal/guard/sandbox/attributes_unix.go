//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"lathe/internal/sys/paths"
)

// gitAttributes has git treat the denied files as binary, which keeps their committed
// text out of "git log -p" and "git grep". It is nil if none is in the repository.
func (p Policy) gitAttributes() []byte {
	var denied []byte
	for _, path := range p.Denied {
		if p.Repository != "" && paths.Within(path, p.Repository) {
			pattern := strings.NewReplacer(`\`, `\\\\`, `"`, `\"`, "\n", `\n`, "*", `\\*`, "?", `\\?`, "[", `\\[`).Replace(path[len(p.Repository):])
			denied = fmt.Appendf(denied, "\n\"%s\" -diff\n\"%[1]s/**\" -diff\n", pattern)
		}
	}
	if denied == nil {
		return nil
	}
	own, _ := os.ReadFile(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config") + "/git/attributes") // the user's own still apply
	return append(own, denied...)
}
