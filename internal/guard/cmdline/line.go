// Package cmdline says what a shell line would do, without running it: which
// commands, in which folders, on which files. Where it cannot tell, it says so.
package cmdline

import (
	"errors"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"

	"mvdan.cc/sh/v3/syntax"
)

// Line is a parsed shell line.
type Line struct {
	Text     string
	Commands []*Command
	// Chains are the line's pipelines and lists, each printed on one line.
	Chains []string
	// Err is why the line, or a script inside it, did not parse.
	Err error
	// Opaque names a construct that can run commands which are not in Commands.
	Opaque string
	// Moves says that the line may change the shell's folder.
	Moves bool
	// Detaches says that it puts a command in the background.
	Detaches bool
	// Called are the commands in the user's functions that it calls. They end Commands too.
	Called []*Command
}

// Limits on a line. One that passes them counts as not parsing.
const (
	maxDepth    = 8 // scripts inside scripts
	maxCommands = 1000
	maxSpent    = 4 << 20
)

var errTooLarge = errors.New("it is too long or too deeply nested to check")

// Shell is what a line's meaning depends on, besides its folder.
type Shell struct {
	Home string
	// Functions holds the definitions of the user's own, and Options the shell options that are on.
	Functions map[string]string
	Options   []string
	// Windows says that the shell is Git Bash or, with PowerShell, that one.
	Windows, PowerShell bool
}

// Parse reads a line that a bare bash would run in dir.
func Parse(text, dir, home string) *Line {
	return Shell{Home: home, Windows: filepath.OnWindows}.Parse(text, dir)
}

// Parse reads a line that would run in dir.
func (s Shell) Parse(text, dir string) *Line {
	p := &parser{line: &Line{Text: text}, shell: s, values: map[string][]string{}, seen: map[string]bool{}}
	if s.PowerShell {
		p.powerShell(text, []string{dir})
	} else {
		p.script(text, []string{dir})
	}
	p.line.Commands = append(p.line.Commands, p.line.Called...)
	return p.line
}

type parser struct {
	line   *Line
	shell  Shell
	source string
	depth  int
	// values holds what the line assigns to each variable.
	values map[string][]string
	// counter is the variable of the loop that is being unrolled, and count its value in this round.
	counter, count string
	// calling are the user's functions that are being read, and seen all that have been.
	calling []string
	seen    map[string]bool
	// These count the work done: statements seen, folders read for globs, and bytes made by expansion.
	statements, listed, spent int
}

func (p *parser) script(text string, dirs []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		p.line.Err = err
	}
	if file == nil {
		return
	}
	outer := p.source
	p.source = text
	p.list(file.Stmts, dirs)
	p.source = outer
}

func (p *parser) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(p.source))
	return p.source[min(int(node.Pos().Offset()), end):end]
}

func (p *parser) list(stmts []*syntax.Stmt, dirs []string) {
	for _, stmt := range stmts {
		_, dirs = p.statement(stmt, dirs)
	}
}

// statement records stmt's commands. It returns where the shell may be
// afterwards: if the statement succeeded, and whatever its outcome.
func (p *parser) statement(stmt *syntax.Stmt, dirs []string) (succeeded, ended []string) {
	p.statements++
	if p.statements+len(p.line.Commands) > 2*maxCommands || p.spent > maxSpent {
		p.line.Err = errTooLarge
		return dirs, dirs
	}
	c := &Command{Dirs: dirs, Suspected: p.depth > 0}
	input := p.redirects(c, stmt.Redirs)
	succeeded, ended = dirs, dirs
	switch node := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		p.call(c, node, input)
		succeeded, ended = p.move(c)
	case *syntax.DeclClause, *syntax.LetClause:
		ended = p.nested(node, dirs)
		c.Spellings = []string{p.text(node)}
		for _, word := range strings.Fields(p.text(node)) {
			c.Args = append(c.Args, Word{Text: word})
		}
	case *syntax.BinaryCmd:
		succeeded, ended = p.binary(node, dirs)
	case *syntax.Subshell:
		p.list(node.Stmts, dirs)
	default:
		if loop, ok := node.(*syntax.ForClause); ok && p.unroll(loop, dirs) {
			break
		}
		ended = p.nested(node, dirs)
		succeeded = ended
		switch node.(type) {
		case *syntax.ForClause, *syntax.WhileClause:
			if len(ended) > len(dirs) {
				p.line.Opaque = "a change of folder inside a loop"
			}
		}
	}
	if len(c.Args) > 0 || len(c.Redirects) > 0 || c.Steered {
		p.line.Commands = append(p.line.Commands, c)
	}
	switch {
	case stmt.Background:
		p.line.Detaches = true
		return dirs, dirs
	case stmt.Negated:
		return union(dirs, ended), union(dirs, ended)
	}
	return succeeded, ended
}

// unroll records a short loop over known values as the commands that it amounts to.
func (p *parser) unroll(loop *syntax.ForClause, dirs []string) bool {
	over, ok := loop.Loop.(*syntax.WordIter)
	if !ok || loop.Select || p.counter != "" || steers(over.Name.Value) || len(dirs) > 1 {
		return false
	}
	var values []Word
	for _, item := range over.Items {
		if !p.static(item.Parts) {
			return false
		}
		values = append(values, p.expand(item, dirs)...)
	}
	if len(values) == 0 || len(values)*len(p.text(loop)) > 4*maxCommands ||
		slices.ContainsFunc(values, func(w Word) bool { return !w.Known }) {
		return false
	}
	moved := p.line.Moves
	p.counter, p.line.Moves = over.Name.Value, false
	for _, value := range values {
		p.count, p.values[p.counter] = value.Text, []string{value.Text}
		p.list(loop.Do, dirs)
	}
	p.counter = ""
	if p.line.Moves {
		p.line.Opaque = "a change of folder inside a loop"
	}
	p.line.Moves = p.line.Moves || moved
	return true
}

func (p *parser) binary(node *syntax.BinaryCmd, dirs []string) (succeeded, ended []string) {
	if len(p.line.Chains) < 64 {
		var chain strings.Builder
		if syntax.NewPrinter(syntax.SingleLine(true)).Print(&chain, node) == nil {
			p.line.Chains = append(p.line.Chains, chain.String())
		}
	}
	leftOK, left := p.statement(node.X, dirs)
	switch node.Op {
	case syntax.AndStmt:
		rightOK, right := p.statement(node.Y, leftOK)
		return rightOK, union(left, right)
	case syntax.OrStmt:
		rightOK, right := p.statement(node.Y, left)
		return union(leftOK, rightOK), union(left, right)
	default:
		fed := p.line.Commands
		p.statement(node.Y, dirs)
		// In `echo "rm x" | sh`, the script is the left side's arguments.
		if rest := p.line.Commands[len(fed):]; len(fed) > 0 && len(rest) > 0 && shell(rest[len(rest)-1].Name()) {
			if left := fed[len(fed)-1]; left.Name() == "echo" || left.Name() == "printf" {
				p.inner(join(left.Args[1:]), dirs)
			}
		}
		return dirs, dirs
	}
}

// nested records the commands anywhere inside node, and notes the constructs in
// which bash evaluates a variable's content as code.
func (p *parser) nested(node syntax.Node, dirs []string) []string {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			_, after := p.statement(n, dirs)
			dirs = union(dirs, after)
			return false
		case *syntax.CmdSubst:
			p.list(n.Stmts, dirs)
			return false
		case *syntax.ProcSubst:
			p.list(n.Stmts, dirs)
			return false
		case *syntax.WordIter:
			p.assign(n.Name.Value, n.Items, dirs)
			if steers(n.Name.Value) {
				p.line.Opaque = "a loop that sets " + n.Name.Value
			}
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				p.assign(n.Name.Value, []*syntax.Word{n.Value}, dirs)
			} else if n.Name != nil {
				p.assign(n.Name.Value, nil, dirs)
			}
			if n.Index != nil || n.Array != nil {
				p.line.Opaque = "an array"
			}
		case *syntax.FuncDecl, *syntax.CoprocClause:
			p.line.Opaque = "a function"
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
			p.line.Opaque = "shell arithmetic"
		case *syntax.ExtGlob:
			p.line.Opaque = "an extended glob"
		case *syntax.UnaryTest:
			if n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar {
				p.line.Opaque = "a test of a variable's name"
			}
		case *syntax.BinaryTest:
			if slices.Contains([]string{"-eq", "-ne", "-le", "-ge", "-lt", "-gt"}, n.Op.String()) {
				p.line.Opaque = "shell arithmetic"
			}
		case *syntax.ParamExp:
			evaluatesOrAssigns := n.Exp != nil && (n.Exp.Op == syntax.OtherParamOps || strings.HasSuffix(n.Exp.Op.String(), "="))
			if n.Excl || n.Index != nil || n.Slice != nil || evaluatesOrAssigns {
				p.line.Opaque = "an expansion that evaluates a variable"
			}
		}
		return true
	})
	return dirs
}

// redirects records c's files, and returns any text that is fed to it directly.
func (p *parser) redirects(c *Command, redirects []*syntax.Redirect) (input string) {
	for _, r := range redirects {
		p.nested(r.Word, c.Dirs)
		if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
			p.line.Opaque = "a redirection that sets a variable"
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			if r.Hdoc != nil {
				p.nested(r.Hdoc, c.Dirs)
				input = p.guess(r.Hdoc.Parts)
			}
			continue
		case syntax.WordHdoc:
			input = p.guess(r.Word.Parts)
			continue
		case syntax.DplIn, syntax.DplOut:
			if descriptor := r.Word.Lit(); descriptor != "" && strings.Trim(descriptor, "0123456789-") == "" {
				continue
			}
		default:
		}
		for _, target := range p.expand(r.Word, c.Dirs) {
			if !target.Known || !p.isStream(target.Text) {
				c.Redirects = append(c.Redirects, Redirect{target, r.Op != syntax.RdrIn && r.Op != syntax.DplIn})
			}
		}
	}
	return input
}

// isStream reports whether a redirection's target is no file.
func (p *parser) isStream(target string) bool {
	return among(target, "/dev/null /dev/stdout /dev/stderr /dev/stdin") || p.shell.Windows && strings.EqualFold(target, "nul")
}

func (p *parser) call(c *Command, node *syntax.CallExpr, input string) {
	p.nested(node, c.Dirs)
	var steering, assigned, written []string
	for _, assign := range node.Assigns {
		assigned = append(assigned, p.text(assign))
		name := assign.Name.Value
		if len(node.Args) == 0 && steers(name) || len(node.Args) > 0 && !harmless(name) {
			c.Steered = true
			steering = append(steering, p.text(assign))
		}
	}
	for _, word := range node.Args {
		written = append(written, p.text(word))
	}
	skip := wrapped(written)
	for _, word := range node.Args[skip:] {
		c.Args = append(c.Args, p.expand(word, c.Dirs)...)
	}
	p.onWindows(c)
	c.Spellings = []string{strings.Join(append(assigned, written...), " "), strings.Join(append(steering, written[skip:]...), " ")}
	if !c.Steered {
		c.Spellings = append(c.Spellings, quoted(c.Args))
	}
	if slices.Contains(written[:skip], "xargs") {
		c.Args = append(c.Args, Word{}) // whatever arrives on its input
	}
	if skip > 0 { // so that a rule can deny the wrapper itself
		outer := &Command{Dirs: c.Dirs, Suspected: true}
		for _, word := range written[:skip] {
			outer.Args = append(outer.Args, Word{word, true})
		}
		outer.Args = append(outer.Args, c.Args...)
		p.line.Commands = append(p.line.Commands, outer)
	}
	p.unwrap(c, input)
	if !slices.Contains(written[:skip], "command") {
		p.function(c)
	}
}

// move follows a change of folder.
func (p *parser) move(c *Command) (succeeded, ended []string) {
	builtin := len(c.Args) > 0 && among(c.Args[0].Text, "cd pushd popd push-location pop-location") // a program of that name moves only itself
	if !c.moves && !builtin {
		return c.Dirs, c.Dirs
	}
	p.line.Moves = true
	if c.moves || len(c.Args) != 2 || !c.Args[1].Known || strings.HasPrefix(c.Args[1].Text, "-") {
		return []string{""}, union(c.Dirs, []string{""})
	}
	for _, dir := range c.Dirs {
		target := c.Args[1].Text
		switch {
		case filepath.IsAbs(target):
			target = filepath.Clean(target)
		case dir == "":
			target = ""
		default:
			target = filepath.Join(dir, target)
		}
		succeeded = union(succeeded, []string{target})
		if !isDir(target) {
			ended = union(ended, []string{dir})
		}
	}
	return succeeded, union(succeeded, ended)
}

// union joins sets of folders. A set that grows too large becomes "unknown".
func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, dir := range b {
		if len(all) >= 8 {
			dir = ""
		}
		if !slices.Contains(all, dir) {
			all = append(all, dir)
		}
	}
	return all
}
