package diagnostics

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// Python and TypeScript run whatever a checker says, and much of both was never written to satisfy
// one. So where the project has no settings for the checker, only what is all but sure to fail counts.

// The names are ty's and pyright's.
var (
	// pythonCrashes are about names and calls. Pyright gives a syntax error no code.
	pythonCrashes = [...]string{
		"invalid-syntax", "unresolved-reference", "import-not-found", "missing-module-member", "missing-attribute", "missing-argument", "unknown-argument",
		"too-many-positional-arguments", "parameter-already-assigned", "positional-only-parameter-as-kwarg",
		"unresolved-import", "unresolved-attribute", // in earlier versions
		"", "reportUndefinedVariable", "reportMissingImports", "reportAttributeAccessIssue", "reportCallIssue",
	}
	// pythonMismatches count only for a value of the plainest types, about which a checker is not mistaken.
	pythonMismatches = [...]string{
		"invalid-argument-type", "invalid-assignment", "invalid-explicit-return", "unsupported-operator", "not-callable",
		"invalid-return-type", "call-non-callable", // in earlier versions
		"reportArgumentType", "reportAssignmentType", "reportReturnType", "reportOperatorIssue",
	}
)

var pythonPatterns = sync.OnceValue(func() (p struct{ plainValue, doubt, silenced *regexp.Regexp }) {
	p.plainValue = regexp.MustCompile("(found|[Tt]ypes?) [`\"](Literal\\[|(str|int|float|bool|bytes)[`\"])")
	// Of a union, the program may never meet the member at fault. Decorators and overloads are beyond a checker.
	p.doubt = regexp.MustCompile(` [|&] |Unknown[\]\x60,]|\) -> |overload|required parameter \d|[\x60"](None|object)[\x60"]`)
	p.silenced = regexp.MustCompile(`#\s*(type|pyright|ty): *ignore`)
	return p
})

// failsInTypeScript matches the messages about syntax, names, the project's own modules, numbers of arguments and the plainest types.
var failsInTypeScript = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`expected\.$|^(Unterminated|Unexpected) |^Cannot find name '\w+'\.( Did you mean|$)|^Cannot find module '\.|has no exported member|` +
		`^Expected .* arguments, but|[Tt]ype '(string|number|boolean)' is not assignable to (parameter of )?type '(string|number|boolean)'`)
})

// dropDoubtful leaves of a server's errors those that are worth the model's attention.
func dropDoubtful(ws *tool.Workspace, server lsp.Server, problems []lsp.Problem) []lsp.Problem {
	checker := map[string]string{"ty": "ty", "pyright-langserver": "pyright", "basedpyright-langserver": "basedpyright"}[filepath.Base(server.Command)]
	if checker != "" && len(problems) > 0 && !hasSettingsFor(ws, checker) {
		return slices.DeleteFunc(problems, func(p lsp.Problem) bool { return !failsInPython(p) })
	}
	// A file's runner may supply global names, such as describe and expect, whose types are not installed.
	lacksGlobals := map[string]bool{}
	for _, p := range problems {
		lacksGlobals[p.Path] = lacksGlobals[p.Path] || strings.Contains(p.Message, "Do you need to install type definitions")
	}
	return slices.DeleteFunc(problems, func(p lsp.Problem) bool {
		return lacksGlobals[p.Path] && strings.HasPrefix(p.Message, "Cannot find name") || p.Unconfigured && !failsInTypeScript().MatchString(p.Message)
	})
}

func hasSettingsFor(ws *tool.Workspace, checker string) bool {
	own := "pyrightconfig.json"
	if checker == "ty" {
		own = "ty.toml"
	}
	_, err := os.Stat(ws.Disk(ws.Abs(own)))
	project, _ := textfile.ReadText(ws.Disk(ws.Abs("pyproject.toml")))
	return err == nil || strings.Contains(project, "[tool."+checker+"]") || strings.Contains(project, "[tool."+checker+".")
}

func failsInPython(p lsp.Problem) bool {
	patterns := pythonPatterns()
	headline, _, _ := strings.Cut(p.Message, "\n")
	if patterns.doubt.MatchString(headline) || patterns.silenced.MatchString(p.Text) {
		return false
	}
	return slices.Contains(pythonCrashes[:], p.Code) || slices.Contains(pythonMismatches[:], p.Code) && patterns.plainValue.MatchString(headline)
}
