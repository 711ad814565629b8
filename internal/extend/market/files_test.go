package market

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Whatever names and links an archive has, installing it writes nothing outside its folder, and keeps nothing that leads there.
func TestAnArchiveStaysInItsFolder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		base := paths.Resolve(t.TempDir())
		path := rapid.Custom(func(rt *rapid.T) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "b", "b", "..", ".", "private", base}), 1, 3).Draw(rt, "parts"), "/")
		})
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for range rapid.IntRange(1, 5).Draw(rt, "entries") {
			header, content := &zip.FileHeader{Name: path.Draw(rt, "name")}, "planted"
			if rapid.Bool().Draw(rt, "link") {
				header.SetMode(fs.ModeSymlink)
				content = path.Draw(rt, "target")
			}
			entry, _ := writer.CreateHeader(header)
			_, _ = entry.Write([]byte(content))
		}
		if err := errors.Join(writer.Close(), os.WriteFile(base+"/p.zip", archive.Bytes(), 0o600), os.WriteFile(base+"/private", []byte("private"), 0o600)); err != nil {
			rt.Fatal(err)
		}
		if top, _, err := unzip(base+"/p.zip", base+"/files", ""); err == nil {
			_, _ = copyPlugin(top, top, base+"/copy")
		}
		names, _ := filepath.Glob(base + "/[ab]")
		if private, _ := os.ReadFile(base + "/private"); len(names) > 0 || string(private) != "private" {
			rt.Fatalf("it wrote outside: %v %s", names, private)
		}
		_ = filepath.WalkDir(base+"/copy", func(path string, _ fs.DirEntry, _ error) error {
			if text, _ := os.ReadFile(path); string(text) == "private" || !paths.Within(paths.Resolve(path), base+"/copy") {
				rt.Fatalf("%s leads outside", path)
			}
			return nil
		})
	})
}
