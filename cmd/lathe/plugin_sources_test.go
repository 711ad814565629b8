package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"lathe/internal/sys/filepath"
)

// A plugin is installed from a zip file's URL and from npm, whose scripts do not run, and a wrong digest stops one.
func TestPluginsFromArchives(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("this test needs npm")
	}
	t.Parallel()
	home := t.TempDir()
	files := fstest.MapFS{
		"package/commands/hello.md": {Data: []byte("Hello."), Mode: 0o644},
		"package/package.json":      {Data: []byte(`{"name":"greeter","version":"1.0.0","scripts":{"prepare":"touch $HOME/ran","prepack":"touch $HOME/ran"}}`), Mode: 0o644},
	}
	var zipped, packed bytes.Buffer
	zipper, squeezer := zip.NewWriter(&zipped), gzip.NewWriter(&packed)
	packer := tar.NewWriter(squeezer)
	if err := errors.Join(zipper.AddFS(files), zipper.Close(), packer.AddFS(files), packer.Close(), squeezer.Close()); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Ext(r.URL.Path) {
		case ".zip":
			_, _ = w.Write(zipped.Bytes())
		case ".tgz":
			_, _ = w.Write(packed.Bytes())
		case ".json":
			fmt.Fprintf(w, `{"name":"web","plugins":[{"name":"tampered","source":{"source":"archive","url":"http://%s/a.zip","sha256":"00"}},
				{"name":"local","source":{"source":"url","url":"file://%s"}}]}`, r.Host, home)
		default:
			fmt.Fprintf(w, `{"name":"greeter","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"greeter","version":"1.0.0","dist":{"tarball":"http://%s/g.tgz"}}}}`, r.Host)
		}
	}))
	defer server.Close()
	put(t, home+"/loose.zip", zipped.String())
	for _, step := range [][2]string{
		{"install npm:greeter", "Installed greeter@direct: 1 skill"},
		{"install " + server.URL + "/zipped.zip", "Installed zipped@direct"},
		{"update", "greeter@direct is up to date"},
		{"marketplace add " + server.URL + "/marketplace.json", "with 2 plugins"},
		{"install tampered", "not the pinned 00"},
		{"install local", "outside the marketplace"},
		{"list --plugin-dir loose.zip", "@inline"},
	} {
		cmd := exec.Command(binary, append([]string{"plugin"}, strings.Fields(step[0])...)...)
		cmd.Dir, cmd.Env = home, append(environment(home, ""), "npm_config_registry="+server.URL, "npm_config_update_notifier=false", "NO_PROXY=127.0.0.1")
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), step[1]) {
			t.Errorf("lathe plugin %s:\n%s", step[0], out)
		}
	}
	if ran, _ := filepath.Glob(home + "/ran"); len(ran) > 0 {
		t.Error("a package's script was run")
	}
}
