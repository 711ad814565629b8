package plugin

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Whatever a manifest or a marketplace says, nothing that is loaded lies outside the plugin.
func FuzzManifest(f *testing.F) {
	f.Add(`{"name":"p","commands":["./commands","../outside"],"hooks":"./out/hooks.json"}`, `{"skills":["./out",".."],"source":"./"}`)
	f.Add(`{"agents":"/etc","mcpServers":[{"a":{}},"out/../../outside/hooks.json"],"userConfig":{"k":{"default":[1]}}}`, `{"source":"../outside","strict":false}`)
	f.Add("\ufeff"+`{"name":"../x"}`, `{"source":"p/out"}`)
	f.Fuzz(func(t *testing.T, manifest, entry string) {
		base := paths.Resolve(t.TempDir())
		root := base + "/market/p"
		err := errors.Join(
			os.MkdirAll(root+"/.claude-plugin", 0o700), os.MkdirAll(root+"/commands", 0o700), os.MkdirAll(base+"/outside", 0o700),
			os.WriteFile(base+"/outside/hooks.json", []byte(`{"Stop":[]}`), 0o600), os.WriteFile(filepath.Join(root, ManifestFile), []byte(manifest), 0o600),
			os.Symlink(base+"/outside", root+"/out"), os.Symlink(base+"/outside", root+"/hooks"), os.Symlink(base+"/outside", root+"/bin"),
		)
		if err != nil {
			t.Fatal(err)
		}
		market := Marketplace{Root: base + "/market", file: gjson.Parse(manifest)}
		if folder, _ := market.Folder(gjson.Parse(entry)); folder != "" && !paths.Within(paths.Resolve(folder), market.Root) {
			t.Errorf("the entry leads to %s", folder)
		}
		p, err := Load(Place{Root: root, Entry: gjson.Parse(entry)})
		if err != nil {
			return
		}
		p.Configure()
		loaded := slices.Concat(p.Skills, p.Commands, p.Agents, p.Styles, []string{filepath.Join(base, "market/p", p.Name)})
		for _, declared := range p.Declarations() {
			loaded = append(loaded, declared.Path)
		}
		for _, path := range loaded {
			if !paths.Within(path, root) || path != root+"/"+p.Name && !paths.Within(paths.Resolve(path), root) || p.Bin != "" {
				t.Errorf("%s%s was loaded", path, p.Bin)
			}
		}
	})
}
