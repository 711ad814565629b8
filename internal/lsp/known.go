package lsp

import (
	"encoding/json"
	"os/exec"
	"runtime"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// Language is one for which lathe knows servers.
type Language struct {
	Name string
	// Servers are in order of preference.
	Servers []Server
	// Install is a command that installs the first.
	Install string
}

// Known lists them. Cache is a folder that the servers can write.
func Known(cache string) []Language {
	golang := map[string]string{".go": "go"}
	python := map[string]string{".py": "python", ".pyi": "python"}
	script := map[string]string{
		".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
		".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
	}
	c := map[string]string{".c": "c", ".h": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp"}
	javaData := "/tmp/jdtls" // private to the conversation, in Linux's sandbox
	if runtime.GOOS != "linux" {
		javaData = filepath.Join(cache, "jdtls-data")
	}
	return []Language{
		{"Go", []Server{{
			Name: "gopls", Command: "gopls", Languages: golang,
			Env: map[string]string{"GOCACHE": filepath.Join(cache, "go-build"), "GOPLSCACHE": filepath.Join(cache, "gopls"), "GOPROXY": "off"},
			// Analyzers give only warnings, and these would first study every dependency.
			InitializationOptions: json.RawMessage(`{"pullDiagnostics": true, "diagnosticsTrigger": "Save", "staticcheck": false, "analyses": {
				"printf": false, "lostcancel": false, "nilness": false, "unusedwrite": false, "yield": false, "inline": false, "deprecated": false, "newexpr": false
			}}`),
		}}, "go install golang.org/x/tools/gopls@latest"},
		{"Python", []Server{
			{Name: "ty", Command: "ty", Args: []string{"server"}, Languages: python},
			{Name: "pyright", Command: "pyright-langserver", Args: []string{"--stdio"}, Languages: python},
			{Name: "basedpyright", Command: "basedpyright-langserver", Args: []string{"--stdio"}, Languages: python},
		}, "pip install ty"},
		{"TypeScript and JavaScript", []Server{
			{Name: "tsc", Command: "tsc", Args: []string{"--lsp", "--stdio"}, Languages: script}, // one before version 7 exits at once
			{Name: "tsgo", Command: "tsgo", Args: []string{"--lsp", "--stdio"}, Languages: script},
			{
				Name: "typescript-language-server", Command: "typescript-language-server", Args: []string{"--stdio"}, Languages: script,
				InitializationOptions: json.RawMessage(`{"disableAutomaticTypingAcquisition": true}`),
			},
		}, "npm install -g typescript@7"},
		{"Rust", []Server{{
			Name: "rust-analyzer", Command: "rust-analyzer", Languages: map[string]string{".rs": "rust"},
			Env: map[string]string{"CARGO_TARGET_DIR": filepath.Join(cache, "cargo-target"), "CARGO_NET_OFFLINE": "true"},
			// cargo check reads the disk, so it cannot say what was wrong before an edit.
			InitializationOptions: json.RawMessage(`{"checkOnSave": false, "cachePriming": {"enable": false}, "diagnostics": {"experimental": {"enable": true}}}`),
		}}, "rustup component add rust-analyzer rust-src"},
		{"C and C++", []Server{
			{Name: "clangd", Command: "clangd", Args: []string{"--use-dirty-headers", "--background-index=false", "--clang-tidy=false"}, Languages: c},
		}, "apt install clangd, or brew install llvm"},
		{"Java", []Server{{
			Name: "jdtls", Command: "jdtls", Languages: map[string]string{".java": "java"},
			Args: []string{"-data", javaData, "-configuration", filepath.Join(cache, "jdtls")},
		}}, "brew install jdtls, or conda install -c conda-forge jdtls"},
	}
}

// KnownFor gives the language of a file extension, or one with no name.
func KnownFor(extension string) Language {
	for _, language := range Known("") {
		if language.Servers[0].Handles(extension) {
			return language
		}
	}
	return Language{}
}

// ProjectBins are the folders in a project that hold its own tools.
var ProjectBins = [...]string{"node_modules/.bin", ".venv/" + proc.VenvPrograms, "venv/" + proc.VenvPrograms}

// Installed gives those of the servers that are installed, each with the path of its program. The project's own come first.
func Installed(servers []Server, root, home, path string) []Server {
	var own, others []Server
	var ownDirs []string
	for _, bin := range ProjectBins {
		ownDirs = append(ownDirs, filepath.Join(root, bin))
	}
	// `go install` puts programs in a folder that is often not on PATH.
	dirs := append(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) }), filepath.Join(home, "go", "bin"))
	for _, server := range servers {
		if program := findProgram(server.Command, root, ownDirs); program != "" {
			own = append(own, server.at(program))
		}
		if program := findProgram(server.Command, root, dirs); program != "" {
			others = append(others, server.at(program))
		}
	}
	return slices.CompactFunc(append(own, others...), func(a, b Server) bool { return a.Name == b.Name && a.Command == b.Command })
}

func (s Server) at(program string) Server {
	s.Command = program
	return s
}

func findProgram(command, root string, dirs []string) string {
	switch {
	case filepath.IsAbs(command):
		dirs = []string{""}
	case filepath.Base(command) != command:
		dirs = []string{root}
	}
	for _, dir := range dirs {
		if program, err := exec.LookPath(filepath.Join(dir, command)); err == nil {
			return program
		}
	}
	return ""
}
