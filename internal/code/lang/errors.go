package lang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/code/lang/golang"
	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

// NewErrors returns the syntax errors that after has and before had not. A grammar also rejects
// some valid code, so errors that were there already never count.
func NewErrors(ctx context.Context, file, before, after string) []syntax.Error {
	now := errorsIn(ctx, file, after)
	if len(now) == 0 {
		return nil
	}
	old := errorsIn(ctx, file, before)
	if len(now) <= len(old) || ctx.Err() != nil {
		return nil
	}
	// These grammars stumble on many valid files, mostly over macros. They are believed about a lost
	// bracket, and otherwise only in a file that they could read before, away from any macro.
	language := Of(file)
	doubtful := language.Has(looseGrammar) && slices.Contains([][2]int{{}, unclosed(before)}, unclosed(after))
	if doubtful && (len(old) > 0 || strings.TrimSpace(before) == "") {
		return nil
	}
	known := map[string]int{}
	oldLines := syntax.SplitLines(before)
	newLines := syntax.SplitLines(after)
	for _, e := range old {
		known[oldLines.Trimmed(int32(e.Line))]++
	}
	var added []syntax.Error
	for _, e := range now {
		if line := newLines.Trimmed(int32(e.Line)); known[line] > 0 {
			known[line]--
		} else if !doubtful || !language.Has(macros) || !hasMacro(newLines.Span(int32(max(e.Line-1, 1)), min(int32(e.Line+1), newLines.Count()))) {
			added = append(added, e)
		}
	}
	return added
}

func hasMacro(source string) bool {
	found, _ := regexp.MatchString(`\b[A-Z_][A-Z_0-9]{2}|#\s*(if|el|endif|define|pragma)`, source)
	return found
}

// unclosed counts the braces and parentheses that are left open, outside comments and literals.
func unclosed(text string) [2]int {
	text = regexp.MustCompile(`//.*|(?s:/\*.*?\*/|""".*?""")|"(\\.|[^"\\\n])*"|'\\?.'`).ReplaceAllString(text, "")
	return [2]int{strings.Count(text, "{") - strings.Count(text, "}"), strings.Count(text, "(") - strings.Count(text, ")")}
}

func errorsIn(ctx context.Context, file, text string) []syntax.Error {
	switch l := Of(file); {
	case strings.TrimSpace(text) == "" || len(text) > maxParsed:
	case l.Family == Go:
		return golang.Errors(text)
	case l.grammar != nil:
		return l.grammar.get().errors(ctx, text)
	case path.Ext(file) == ".json":
		var value json.RawMessage
		if err, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &value)); ok && !strings.Contains(err.Error(), "'/'") {
			return []syntax.Error{{Line: int(syntax.SplitLines(text).At(int(err.Offset) - 1)), Message: err.Error()}}
		}
	}
	return nil
}

func (g *grammar) errors(ctx context.Context, text string) (found []syntax.Error) {
	lines := syntax.SplitLines(text)
	g.tree.Parse(ctx, g.prepared(text), func(root tree.Node) {
		covered := 0 // errors inside an error are its echoes
		report := func(n tree.Node) {
			switch {
			case n.Start() < covered:
			case n.Missing():
				found = append(found, syntax.Error{Line: int(lines.At(n.Start())), Message: fmt.Sprintf("missing %q", n.Type())})
			case n.Type() == "ERROR":
				covered = n.End()
				found = append(found, syntax.Error{Line: int(lines.At(n.Start())), Message: "cannot parse `" + syntax.OneLine(n.Text(), 60) + "`"})
			}
		}
		report(root)
		for n := range root.Descendants() {
			report(n)
		}
	})
	return found
}
