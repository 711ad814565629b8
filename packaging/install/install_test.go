// Package install tests the installers against a release on loopback. Each system's file gives the ways to run its own.
package install

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestMain lets the test's binary stand in for lathe.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "--version":
		fmt.Println("lathe version 1.2.3")
	case "--echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	default:
		m.Run()
	}
}

const folder = "lathe-1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH

var (
	program = sync.OnceValue(func() []byte { return must(os.ReadFile(must(os.Executable()))) })
	archive = sync.OnceValue(func() []byte { return pack(program()) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// attempt is one run of an installer, which a test may spoil first.
type attempt struct {
	home, address string
	// files is the release. The connection breaks in the middle of the one named cut.
	files map[string][]byte
	cut   string
	// processor replaces the machine's own.
	processor string
	// For install.sh, directory is its second argument, and morePath ends its PATH.
	directory, morePath string //nolint:unused // on Windows
}

func newAttempt(t *testing.T) *attempt {
	a := &attempt{home: filepath.Join(t.TempDir(), "张三 o'brien [1] $HOME"), files: map[string][]byte{script: must(os.ReadFile(script))}}
	if err := os.Mkdir(a.home, 0o700); err != nil {
		t.Fatal(err)
	}
	a.publish(archive())
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	a.address = server.URL + "/latest/"
	return a
}

func (a *attempt) publish(archive []byte) {
	a.files[archiveName] = archive
	a.files["checksums.txt"] = fmt.Appendf(nil, "%064d  lathe-1.2.3-plan9-arm.tar.gz\n%x  %s\n", 0, sha256.Sum256(archive), archiveName)
}

// ServeHTTP answers as GitHub does: with a redirect, and then with bytes of no particular type.
func (a *attempt) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if name, ok := strings.CutPrefix(r.URL.Path, "/latest/"); ok {
		http.Redirect(w, r, "/"+name, http.StatusFound)
		return
	}
	name := r.URL.Path[1:]
	body, ok := a.files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if name == a.cut {
		body = body[:len(body)/2]
	}
	_, _ = w.Write(body)
}

func (a *attempt) installed() string { return filepath.Join(a.home, destination) }

// contents gives what is in the home, with each file's checksum.
func (a *attempt) contents() map[string]string {
	found := map[string]string{}
	_ = fs.WalkDir(os.DirFS(a.home), ".", func(path string, entry fs.DirEntry, err error) error {
		found[path] = "directory"
		if !must(entry, err).IsDir() {
			found[path] = fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(a.home, path)))))
		}
		return nil
	})
	return found
}

// installOld puts a copy in place, dated so that it can be told from a new one.
func (a *attempt) installOld(t *testing.T, program []byte) (date time.Time) {
	date = time.Unix(1e9, 0)
	for _, err := range []error{
		os.MkdirAll(filepath.Dir(a.installed()), 0o755),
		os.WriteFile(a.installed(), program, 0o755),
		os.Chtimes(a.installed(), date, date),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return date
}

// installer runs the script in one of the ways that users do, and gives all that it printed.
type installer func(t *testing.T, a *attempt) (string, error)

func eachInstaller(t *testing.T, test func(t *testing.T, install installer)) {
	for _, name := range slices.Sorted(maps.Keys(installers)) {
		t.Run(name, func(t *testing.T) { test(t, installers[name]) })
	}
}

func (a *attempt) succeed(t *testing.T, install installer) (output string) {
	t.Helper()
	output, err := install(t, a)
	if err != nil || !strings.Contains(output, "Installed lathe version 1.2.3 as "+a.installed()) {
		t.Fatalf("%v: %s", err, output)
	}
	return output
}

func (a *attempt) expectOnlyLathe(t *testing.T) {
	t.Helper()
	want := map[string]string{filepath.ToSlash(destination): fmt.Sprintf("%x", sha256.Sum256(program())), ".": "directory"}
	for dir := filepath.Dir(destination); dir != "."; dir = filepath.Dir(dir) {
		want[filepath.ToSlash(dir)] = "directory"
	}
	if got := a.contents(); !maps.Equal(got, want) {
		t.Errorf("the home holds %v, want %v", got, want)
	}
}

func TestInstalls(t *testing.T) {
	eachInstaller(t, func(t *testing.T, install installer) {
		a := newAttempt(t)
		output := a.succeed(t, install)
		a.expectOnlyLathe(t)
		checkAdvice(t, a, output)
	})
}

func TestUpgradesWhileRunning(t *testing.T) {
	eachInstaller(t, func(t *testing.T, install installer) {
		a := newAttempt(t)
		oldDate := a.installOld(t, program())
		old := exec.Command(a.installed(), "--echo")
		in, out := must(old.StdinPipe()), must(old.StdoutPipe())
		if err := old.Start(); err != nil {
			t.Fatal(err)
		}
		// After a skip or a failure it would run on, and Windows could not remove its folder.
		t.Cleanup(func() {
			_ = in.Close()
			_ = old.Wait()
		})
		a.succeed(t, install)
		if must(os.Stat(a.installed())).ModTime().Equal(oldDate) {
			t.Error("the old copy is still in place")
		}

		must(io.WriteString(in, "alive"))
		_ = in.Close()
		echo := string(must(io.ReadAll(out)))
		if err := old.Wait(); err != nil || echo != "alive" {
			t.Errorf("the running copy said %q and ended with %v", echo, err)
		}
		// On Windows, this one removes the copy that was running.
		a.succeed(t, install)
		a.expectOnlyLathe(t)
	})
}

func TestFailureChangesNothing(t *testing.T) {
	faults := []struct {
		name, says string
		spoil      func(a *attempt)
	}{
		{"wrong checksum", "does not match its checksum", func(a *attempt) { a.files[archiveName] = pack([]byte("another")) }},
		{"truncated", "could not download|does not match its checksum", func(a *attempt) { a.cut = archiveName }},
		{"missing archive", "could not download", func(a *attempt) { delete(a.files, archiveName) }},
		{"missing checksums", "could not download", func(a *attempt) { delete(a.files, "checksums.txt") }},
		{"page for checksums", "lists no archive", func(a *attempt) { a.files["checksums.txt"] = []byte("<html>") }},
		{"unsupported processor", "no release for mips", func(a *attempt) { a.processor = "mips" }},
		{"broken program", "does not run on this machine", func(a *attempt) { a.publish(pack([]byte("\x00\x01"))) }},
		{"broken upgrade", "does not run on this machine", func(a *attempt) {
			a.publish(pack([]byte("\x00\x01")))
			a.installOld(t, []byte("old"))
		}},
	}
	eachInstaller(t, func(t *testing.T, install installer) {
		for _, fault := range faults {
			t.Run(fault.name, func(t *testing.T) {
				a := newAttempt(t)
				fault.spoil(a)
				before := a.contents()
				output, err := install(t, a)
				if err == nil || !regexp.MustCompile(fault.says).MatchString(output) {
					t.Errorf("it ended with %v and said %q, want a failure and %q", err, output, fault.says)
				}
				if after := a.contents(); !maps.Equal(before, after) {
					t.Errorf("the home held %v, and now holds %v", before, after)
				}
			})
		}
	})
}

// TestInstallsARealRelease leaves it in LATHE_TEST_HOME, for .ci/packages and the workflow to run.
func TestInstallsARealRelease(t *testing.T) {
	release, home := os.Getenv("LATHE_TEST_RELEASE"), os.Getenv("LATHE_TEST_HOME")
	if release == "" || home == "" {
		t.Skip("LATHE_TEST_RELEASE and LATHE_TEST_HOME are not set; .ci/packages runs this")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(release)))
	defer server.Close()
	eachInstaller(t, func(t *testing.T, install installer) {
		a := &attempt{home: home, address: server.URL + "/", files: map[string][]byte{script: must(os.ReadFile(filepath.Join(release, script)))}}
		if output, err := install(t, a); err != nil || !strings.Contains(output, "Installed lathe version") {
			t.Errorf("%v: %s", err, output)
		}
	})
}
