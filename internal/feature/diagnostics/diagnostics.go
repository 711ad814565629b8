// Package diagnostics tells the model of the errors that its edits introduce, as language servers see them.
package diagnostics

import "lathe/internal/lsp"

// Options are what the feature needs of the session.
type Options struct {
	// Servers, if set, gives more servers, such as those of plugins. They come after
	// those of the settings and before lathe's own, and the first for an extension wins.
	Servers func() []lsp.Server
}
