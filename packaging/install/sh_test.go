//go:build unix

package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	script      = "install.sh"
	archiveName = folder + ".tar.gz"
	destination = ".local/bin/lathe"
)

var installers = map[string]installer{
	"curl and shasum":    piped("curl", "shasum"),
	"wget and sha256sum": piped("wget", "sha256sum"),
}

// piped feeds the script to sh, with only these tools on PATH besides those of every system.
func piped(tools ...string) installer {
	return func(t *testing.T, a *attempt) (string, error) {
		bin := t.TempDir()
		for _, name := range append(strings.Fields("cat chmod cut dirname grep gzip mkdir mktemp mv rm rmdir sed tar uname"), tools...) {
			path, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			if name == "uname" && a.processor != "" {
				err = os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n[ $1 = -m ] && echo "+a.processor+" || echo Linux"), 0o755)
			} else {
				err = os.Symlink(path, filepath.Join(bin, name))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		sh := exec.Command("sh", "-s", a.address, a.directory)
		sh.Dir = a.home
		sh.Stdin = bytes.NewReader(a.files[script])
		sh.Env = []string{"HOME=" + a.home, "TMPDIR=" + a.home, "PATH=" + bin + a.morePath}
		output, err := sh.CombinedOutput()
		return string(output), err
	}
}

func pack(program []byte) []byte {
	var packed bytes.Buffer
	compressed := must(gzip.NewWriterLevel(&packed, gzip.NoCompression))
	files := tar.NewWriter(compressed)
	err := files.WriteHeader(&tar.Header{Name: folder + "/bin/lathe", Mode: 0o755, Size: int64(len(program))})
	must(files.Write(program))
	err = errors.Join(err, files.Close(), compressed.Close())
	return must(packed.Bytes(), err)
}

// checkAdvice runs the last line that the installer printed.
func checkAdvice(t *testing.T, a *attempt, output string) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	sh := exec.Command("sh", "-c", lines[len(lines)-1]+"; command -v lathe")
	sh.Env = []string{"PATH=/usr/bin:/bin"}
	if found, err := sh.CombinedOutput(); string(found) != a.installed()+"\n" {
		t.Errorf("after the advice in %q, lathe is %q (%v)", output, found, err)
	}
}

func TestAFolderIsTheSameHoweverItIsSpelled(t *testing.T) {
	for _, directory := range []string{"~/.local/bin", "./.local/bin", ".local//bin/"} {
		a := newAttempt(t)
		a.directory, a.morePath = directory, ":"+filepath.Dir(a.installed())+"/"
		output, err := piped("curl", "shasum")(t, a)
		if err != nil || strings.Contains(output, "PATH") {
			t.Errorf("for %s it ended with %v and said %q", directory, err, output)
		}
		a.expectOnlyLathe(t)
	}
}

func TestScriptCutShortDoesNothing(t *testing.T) {
	whole := bytes.TrimSpace(must(os.ReadFile(script)))
	lastLine := bytes.LastIndexByte(whole, '\n')
	a := newAttempt(t)
	for size := range whole {
		if size < lastLine && whole[size] != '\n' {
			continue
		}
		a.files[script] = whole[:size]
		output, _ := piped("curl", "shasum")(t, a)
		if len(a.contents()) > 1 || strings.Contains(output, "install.sh:") {
			t.Fatalf("its first %d bytes ran: %s", size, output)
		}
	}
}
