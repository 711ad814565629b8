package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/parallel"
	"lathe/internal/sys/paths"
)

// Active is a file in the project that can act, and so needs trust.
type Active struct {
	// Path is relative to the project.
	Path string
	// What names the powers that it asks for: "hooks, env".
	What string
	// Content is the part that acts, for the user to read. It comes from the
	// project, so escape it before it reaches a terminal.
	Content string

	sum [sha256.Size]byte // of the whole file
}

// Active lists everything that trusting the project covers, whether it is trusted or not.
func (c *Config) Active() []Active { return slices.Concat(c.active, c.activeInGit()) }

// Covers reports whether a project's file may act with this content, which is
// its bytes less any byte-order mark. Ask before using a file that was read
// after Load: Trusted speaks only of the content that Load saw.
func (c *Config) Covers(path string, content []byte) bool {
	rel, _ := filepath.Rel(c.Dirs.Root, path)
	return c.Trusted && slices.ContainsFunc(c.active, func(active Active) bool { return active.Path == rel && active.sum == sha256.Sum256(content) })
}

// Definition gives a command, skill or agent's file, less any byte-order mark.
// The first to ask for one of the project's is given what Load has just read.
func (c *Config) Definition(path string) (string, error) {
	if text, ok := c.unclaimed.LoadAndDelete(path); ok {
		return text.(string), nil
	}
	data, err := readText(path)
	if target := c.leadsOut(path); err == nil && target != "" && !c.Covers(path, data) {
		return "", fmt.Errorf("it is a link to %s, outside the project, which is not trusted", target)
	}
	return string(data), err
}

// leadsOut gives the target of one of the project's definitions, if links take it out of the project.
func (c *Config) leadsOut(path string) string {
	folders := c.folders
	inProject := func(path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return paths.Within(path, folder) })
	}
	if !inProject(path) {
		return ""
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && !inProject(target) {
		return target
	}
	return ""
}

// Trust records that the user trusts exactly what Active lists. Reload to use it.
func (c *Config) Trust() error {
	return Update(c.Dirs.trustFile(), func(record map[string]json.RawMessage) error {
		files := trustedFiles(record)
		for _, active := range c.Active() {
			files[active.Path] = hex.EncodeToString(active.sum[:])
		}
		var err error
		record["version"] = json.RawMessage("1")
		record["files"], err = json.Marshal(files)
		return err
	})
}

// TrustedByUser reports whether the user has said that they trust the project. Unlike
// Trusted, it is false for a project that merely has no configuration to distrust.
func (c *Config) TrustedByUser() bool {
	_, err := os.Stat(c.Dirs.trustFile())
	return c.Trusted && (c.options.Trust || err == nil)
}

// Distrust withdraws the project's trust, and that of the folders above it in its repository, which holds here too.
func Distrust(d Dirs) error {
	for _, folder := range append(d.Folders(), d.Root) {
		if there, known := d.at(folder); known {
			if err := os.Remove(there.trustFile()); err != nil && !absent(err) {
				return err
			}
		}
	}
	return nil
}

func (d Dirs) trustFile() string { return filepath.Join(d.Project(), "trust.json") }

// trustedFiles maps each trusted file to the hash of its trusted content.
// A damaged record trusts nothing.
func trustedFiles(record map[string]json.RawMessage) map[string]string {
	var files map[string]string
	if json.Unmarshal(record["files"], &files) != nil || files == nil {
		return map[string]string{}
	}
	return files
}

// trustRecord gives a test of whether the user has trusted something, here or in a folder above in the repository.
func (c *Config) trustRecord() (trusts func(Active) bool) {
	trusted := map[[2]string]bool{}
	for _, folder := range c.rootAndFolders() {
		there, known := c.Dirs.at(folder)
		if !known {
			continue
		}
		data, _ := readText(there.trustFile())
		record, _ := parse("", data)
		for path, sum := range trustedFiles(record.raw) {
			trusted[[2]string{filepath.Join(folder, path), sum}] = true
		}
	}
	return func(active Active) bool {
		return trusted[[2]string{filepath.Join(c.Dirs.Root, active.Path), hex.EncodeToString(active.sum[:])}]
	}
}

func (c *Config) judgeTrust() {
	if c.options.Trust && c.pinned == nil {
		c.pinned = append([]Active{}, c.active...)
	}
	c.Trusted = true
	if len(c.active) == 0 {
		return
	}
	trusts := c.trustRecord()
	c.Trusted = !slices.ContainsFunc(c.active, func(active Active) bool {
		return !trusts(active) && !slices.Contains(c.pinned, active)
	})
	if !c.Trusted {
		for _, active := range c.active {
			c.Skipped = append(c.Skipped, fmt.Sprintf("%s in %q", active.What, active.Path))
		}
	}
}

// findActive gathers the project's files that can act. texts holds the settings
// files as they were parsed, so that what is judged is what is used.
func (c *Config) findActive(texts map[string][]byte) []Active {
	var found []Active
	add := func(path string, powers []string, content string, whole []byte) {
		if len(powers) > 0 {
			rel, _ := filepath.Rel(c.Dirs.Root, path)
			found = append(found, Active{rel, strings.Join(powers, ", "), content, sha256.Sum256(whole)})
		}
	}
	for _, layer := range c.Layers {
		if text := texts[layer.Path]; layer.Scope.InProject() {
			add(layer.Path, layer.Settings.powers(), string(text), text)
		}
	}
	for _, folder := range c.rootAndFolders() {
		path := filepath.Join(folder, ".mcp.json")
		if text, err := readText(path); err == nil {
			add(path, []string{"MCP servers"}, string(text), text)
		}
	}
	for _, folder := range c.folders {
		files, plugins := definitions(folder)
		for _, root := range plugins {
			powers := powersAt(root)
			add(root, []string{"a plugin"}, powers, []byte(powers))
		}
		c.projectPlugins = append(c.projectPlugins, plugins...)
		for i, data := range readAll(files) {
			if data != nil {
				text := unsafe.String(unsafe.SliceData(data), len(data)) // nothing changes data, and a project may have megabytes of it
				powers, content := activeParts(text)
				if target := c.leadsOut(files[i]); target != "" {
					powers = append(powers, "a link out of the project")
					content = strings.TrimSpace("It leads to " + target + ".\n" + content)
				} else {
					c.unclaimed.Store(files[i], text)
				}
				add(files[i], powers, content, data)
			}
		}
	}
	return found
}

// readAll reads files side by side, since every start waits for them. One that cannot be read gives nil.
func readAll(paths []string) [][]byte {
	texts := make([][]byte, len(paths))
	parallel.Each(len(paths), func(i int) {
		if data, err := readText(paths[i]); err == nil {
			texts[i] = data
		}
	})
	return texts
}
