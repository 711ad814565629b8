// Package systest gives tests what not every system has. Where a thing is missing, it skips the test and says why.
package systest

import (
	"io/fs"
	"os"
	"runtime"
	"testing"
)

// UnderWine says that .ci/wine runs the tests.
var UnderWine = os.Getenv("LATHE_TEST_WINE") != ""

// SkipUnderWine skips a test that Windows can run and wine cannot.
func SkipUnderWine(t testing.TB, reason string) {
	t.Helper()
	if UnderWine {
		t.Skip(reason)
	}
}

// SkipOnWindows skips a test of something that Windows does not have.
func SkipOnWindows(t testing.TB, reason string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip(reason)
	}
}

// Rounds is how often a seeded test repeats: a fifth of full under -short, since wine is slow with files and processes.
func Rounds(full int) int {
	if testing.Short() {
		return max(1, full/5)
	}
	return full
}

// SetHome makes dir the user's home until the test ends. On Windows the folders of programs move there with it.
func SetHome(t testing.TB, dir string) {
	t.Helper()
	t.Setenv("HOME", dir)
	if runtime.GOOS == "windows" {
		t.Setenv("USERPROFILE", dir)
		t.Setenv("APPDATA", "")
		t.Setenv("LOCALAPPDATA", "")
	}
}

// HasMode reports whether a file has these permission bits. On Windows, which has none, it asks only whether the file is read-only.
func HasMode(info fs.FileInfo, want fs.FileMode) bool {
	if runtime.GOOS == "windows" {
		return info.Mode()&0o200 == want&0o200
	}
	return info.Mode().Perm() == want
}

// HasSymlinks reports whether symbolic links can be made. Windows allows that only
// to some users, and wine reports success but makes nothing.
func HasSymlinks(t testing.TB) bool {
	t.Helper()
	if runtime.GOOS != "windows" {
		return true
	}
	link := t.TempDir() + "/link"
	_ = os.Symlink("target", link)
	_, err := os.Readlink(link)
	return err == nil
}

// NeedSymlinks skips the test unless symbolic links can be made.
func NeedSymlinks(t testing.TB) {
	t.Helper()
	if !HasSymlinks(t) {
		t.Skip("symbolic links cannot be made here")
	}
}

// Symlink makes a symbolic link, or skips the rest of the test.
func Symlink(t testing.TB, target, name string) {
	t.Helper()
	NeedSymlinks(t)
	must(t, os.Symlink(target, name))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
