package guard_test

import (
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
)

func TestAFileThatASearchListsWithItsDriveIsMasked(t *testing.T) {
	r := newRig(t, map[string]string{"../other/deep/settings.yaml": "password: k3y-9f8e7d6c5b4a\n"})
	r.start("", guard.Options{Mode: protocol.ModeBypass})
	found := filepath.FromSlash(r.path("../other/deep/settings.yaml")) + ":1:k3y-9f8e7d6c5b4a"
	text := r.run(t.Context(), instead(r.request("Bash", "command", "./search"), func() string { return found }))
	has(t, text, "settings.yaml", "[masked:")
	lacks(t, text, "k3y-9f8e7d6c5b4a")
}
