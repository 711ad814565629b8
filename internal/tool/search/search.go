// Package search holds the tools that find files by name and by content.
package search

import (
	"strings"

	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// The limits of one result.
const (
	defaultLimit = 200
	maxBytes     = 30_000
)

// Outliner lists the definitions in a file, which is named from the project's root, or none if that would take time. One serves one search.
type Outliner func(name string, text []byte) []tool.Definition

// Tools returns Grep and Glob. NewOutliner may be nil.
func Tools(ws *tool.Workspace, newOutliner func() Outliner) []*tool.Tool {
	index := &git.Index{}
	return []*tool.Tool{grepTool(ws, index, newOutliner), globTool(ws, index)}
}

// page collects the results from an offset up to a limit.
type page struct {
	offset, limit int

	text   strings.Builder
	passed int // results so far, those before the offset too
	full   bool
}

// next counts one more result, and reports whether it belongs on the page.
func (p *page) next() bool {
	p.full = p.full || p.shown() >= p.limit || p.text.Len() >= maxBytes
	if p.full {
		return false
	}
	p.passed++
	return p.passed > p.offset
}

func (p *page) shown() int { return max(p.passed-p.offset, 0) }

func (p *page) write(line string) {
	p.text.WriteString(line)
	p.text.WriteByte('\n')
}

func (p *page) String() string { return textfile.Printable(strings.TrimSuffix(p.text.String(), "\n")) }
