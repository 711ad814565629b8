//go:build unix

package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// folder gives the sandbox's own folder, making it on first use.
func (s *Sandbox) folder() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := os.Stat(s.dir); err == nil {
		return s.dir, nil
	}
	_ = os.MkdirAll(s.parent, 0o700)
	entries, _ := os.ReadDir(s.parent)
	for _, entry := range entries { // left by a lathe that was killed
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && hasEnded(pid) {
			textfile.RemoveAll(filepath.Join(s.parent, entry.Name()))
		}
	}
	dir, err := os.MkdirTemp(s.parent, strconv.Itoa(os.Getpid())+"-")
	if err != nil { // a home that cannot be written is no reason to refuse "ls"
		dir, err = os.MkdirTemp("", "lathe-sandbox-")
	}
	if err != nil {
		return "", err
	}
	s.dir = dir
	return dir, cmp.Or(os.Mkdir(filepath.Join(dir, "tmp"), 0o700), os.Mkdir(filepath.Join(dir, "stand-ins"), 0o700))
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// keep gives a file of the sandbox's own with this content.
func keep(folder string, content []byte) (string, error) {
	file := filepath.Join(folder, fmt.Sprintf("%.12x", sha256.Sum256(content)))
	if paths.Exists(file) {
		return file, nil
	}
	return file, os.WriteFile(file, content, 0o600)
}
