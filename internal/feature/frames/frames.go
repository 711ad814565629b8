// Package frames adds to a failed command's result the source at the places that its output
// names, so that the model need not spend a request on reading them.
package frames

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

const (
	// mostPlaces bounds the excerpts in one result.
	mostPlaces = 3
	// An excerpt has these many lines above and below its own. What led to a failure is mostly above it.
	linesAbove, linesBelow = 6, 3
	mostLineBytes          = 200
)

// Feature serves only an agent that could have read the files itself.
func Feature(a *agent.Agent) agent.Parts {
	return agent.Parts{AfterCall: func(ctx context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
		at := slices.IndexFunc(effects, func(e tool.Effect) bool { return e.Action == tool.Run })
		if read := a.Tool("Read"); !result.IsError || at < 0 || read == nil || !a.Offers(read) {
			return
		}
		project := &finder{ws: a.Workspace(), dir: effects[at].Dir, hidden: a.Gate.Hidden}
		if text := excerpts(ctx, project, result.Text); text != "" {
			result.Context += "\n\nThe source at those places:\n" + text
		}
	}}
}

func excerpts(ctx context.Context, project *finder, output string) string {
	var parts []string
	var covered []place
	for _, at := range placesIn(output) {
		if len(parts) == mostPlaces {
			break
		}
		at.path = project.find(ctx, at.path)
		isNear := func(other place) bool {
			return other.path == at.path && at.line >= other.line-linesAbove && at.line <= other.line+linesBelow
		}
		if at.path == "" || slices.ContainsFunc(covered, isNear) {
			continue
		}
		covered = append(covered, at)
		if part := excerpt(project.ws, at, output); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n")
}

// excerpt is empty if the output quotes those lines itself, as pytest's and jest's does.
func excerpt(ws *tool.Workspace, at place, output string) string {
	raw, _, err := textfile.Read(ws.Disk(at.path), textfile.MaxText)
	if err != nil {
		return ""
	}
	doc, err := ws.Encodings.Of(at.path).Decode(raw)
	if err != nil {
		return ""
	}
	lines := strings.Split(strings.TrimSuffix(doc.Text(), "\n"), "\n")
	if at.line < 1 || at.line > len(lines) {
		return ""
	}
	isNews := func(line string) bool { return !strings.Contains(output, strings.TrimSpace(line)) }
	if at.line > 2 && !slices.ContainsFunc(lines[at.line-3:at.line], isNews) {
		return ""
	}
	first := max(at.line-linesAbove, 1)
	last := min(at.line+linesBelow, len(lines))
	var numbered strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&numbered, "\n%d\t%s", n, lines[n-1])
	}
	text := fmt.Sprintf("%s:%d", tool.ShowPath(ws.Rel(at.path)), at.line)
	for _, line := range strings.Split(ws.Masked(numbered.String()), "\n")[1:] { // masked first, since a part of a secret could not be recognised
		text += "\n" + textfile.Printable(textfile.Head(line, mostLineBytes))
	}
	return text
}
