package provider

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// refusalLife is how long a refused feature stays off. Servers are upgraded, so it is then tried again.
const refusalLife = 30 * 24 * time.Hour

// Refused lists the optional features that a model's endpoint has refused, and the file that remembers them.
func (s *Set) Refused(c *llm.Client) (features []string, path string) {
	sum := sha256.Sum256([]byte(c.API.Name() + " " + c.Address() + " " + c.Model.ID))
	path = filepath.Join(s.cfg.Dirs.Cache, "refusals", fmt.Sprintf("%x", sum[:8]))
	data, info, err := textfile.Read(path, 64<<10)
	if err != nil || time.Since(info.ModTime()) > refusalLife {
		return nil, path
	}
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" }), path
}

func (s *Set) recall(c *llm.Client) {
	features, _ := s.Refused(c)
	c.Drop(features...)
	c.Remember = func(feature string) {
		features, path := s.Refused(c)
		// Forgetting costs only one more refused request.
		_ = textfile.Write(path, []byte(strings.Join(append(features, feature), "\n")), 0o600)
	}
}
