// Package lsp finds language servers, and asks them for the errors in a set of files.
// It knows nothing of agents or sandboxes: its caller starts the process.
package lsp

import (
	"encoding/json"

	"lathe/internal/sys/filepath"
)

// Server describes a language server that speaks over stdin and stdout. Its JSON is that of one entry of a plugin's .lsp.json.
type Server struct {
	// Name is the entry's key.
	Name    string            `json:"-"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Languages gives the protocol's name for the language of each file extension: {".go": "go"}.
	Languages             map[string]string `json:"extensionToLanguage"`
	InitializationOptions json.RawMessage   `json:"initializationOptions"`
	Settings              json.RawMessage   `json:"settings"`
	// WorkspaceFolder, if set, replaces the project's root.
	WorkspaceFolder string `json:"workspaceFolder"`
	// StartupTimeout is in milliseconds.
	StartupTimeout int   `json:"startupTimeout"`
	RestartOnCrash *bool `json:"restartOnCrash"`
	MaxRestarts    *int  `json:"maxRestarts"`
	// Diagnostics, if false, leaves the files of its languages unchecked.
	Diagnostics *bool `json:"diagnostics"`
	// Readable are the folders that it must see in the sandbox besides the project and the toolchains, such as its plugin's.
	Readable []string `json:"-"`
}

// Handles reports whether a file, or a bare extension, is in one of the server's languages.
func (s Server) Handles(path string) bool { return s.Languages[filepath.Ext(path)] != "" }
