// Package derived knows the files and folders that a build or an install makes again.
// A name is only a hint, so callers that would give one up also ask whether git ignores it.
package derived

import (
	"bytes"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
)

// Kind is what made a folder.
type Kind int

// The kinds.
const (
	None      Kind = iota // nothing would make it again
	Cache                 // a tool, for its own speed
	Installed             // a package manager
	Output                // a build
)

// ByName knows the folders whose name leaves no doubt. It does not touch the disk.
func ByName(name string) Kind {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".parcel-cache", ".turbo", ".gradle", ".zig-cache", ".dart_tool", ".nyc_output":
		return Cache
	case "node_modules", "site-packages", "bower_components", ".tox", ".nox":
		return Installed
	case ".next", ".nuxt", ".svelte-kit", ".angular", "zig-out", "htmlcov", ".stack-work", "dist-newstyle":
		return Output
	}
	if strings.HasSuffix(name, ".egg-info") {
		return Output
	}
	return None
}

// maker is a tool that fills folders with common names. They count only beside one of its files.
type maker struct {
	kind           Kind
	folders, files string
}

var makers = [...]maker{
	{Output, "target", "Cargo.toml pom.xml build.sbt project.clj"},
	{Output, "dist build out coverage .cache", "package.json"},
	{Output, "dist build", "pyproject.toml setup.py"},
	{Output, "build", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts CMakeLists.txt meson.build pubspec.yaml"},
	{Output, "bin obj", "*.csproj *.fsproj *.vbproj"},
	{Output, "_build", "mix.exs dune-project rebar.config conf.py"},
	{Output, ".build", "Package.swift"},
	{Installed, "vendor", "composer.json go.mod Gemfile"},
	{Installed, "deps", "mix.exs"},
	{Installed, "Pods", "Podfile"},
}

// markers are the files by which a folder says what it is.
var markers = [...]struct {
	name string
	kind Kind
}{{"pyvenv.cfg", Installed}, {"conda-meta", Installed}, {"CMakeCache.txt", Output}, {"CACHEDIR.TAG", Output}}

// Folder judges a folder by its name, by what it holds and by what lies beside it.
func Folder(path string) Kind {
	parent, name := filepath.Split(path)
	if kind := ByName(name); kind != None {
		return kind
	}
	for _, marker := range markers {
		if _, err := os.Lstat(filepath.Join(path, marker.name)); err == nil {
			return marker.kind
		}
	}
	for _, m := range makers {
		if slices.Contains(strings.Fields(m.folders), name) && holdsAny(parent, strings.Fields(m.files)) {
			return m.kind
		}
	}
	return None
}

// Suspect reports whether Folder is worth asking about a name, in a search that meets many.
func Suspect(name string) bool {
	return ByName(name) != None || strings.Contains(name, "env") ||
		slices.ContainsFunc(makers[:], func(m maker) bool { return strings.Contains(m.folders, name) })
}

func holdsAny(dir string, patterns []string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, entry.Name()); matches {
				return true
			}
		}
	}
	return false
}

// FileByName knows the files whose name leaves no doubt.
func FileByName(name string) bool {
	switch filepath.Ext(name) {
	case ".pyc", ".o", ".class", ".tsbuildinfo", ".DS_Store":
		return true
	}
	return false
}

// Program reports whether a file is the output of a linker.
func Program(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	magic, _ := io.ReadAll(io.LimitReader(file, 4))
	return bytes.Equal(magic, []byte("\x7fELF")) || bytes.Equal(magic, []byte("\xcf\xfa\xed\xfe")) || bytes.Equal(magic, []byte("MZ\x90\x00"))
}
