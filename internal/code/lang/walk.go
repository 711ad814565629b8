package lang

import (
	"context"
	"strings"
	"sync"
	"unsafe"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

// A rule handles one type of node, and returns what the node stands for as an expression or a type.
// A node with no rule has its children walked.
type rule func(*walker, tree.Node) syntax.Ref

// rules maps node types, several to a key if need be, to their rule.
type rules map[string]rule

// grammar is a language that is read with tree-sitter.
type grammar struct {
	language unsafe.Pointer
	comment  string
	rules    rules
	// variables lists the node types that name a variable in a pattern.
	variables string
	// sigil is what marks a variable's name without being part of it.
	sigil string
	// prepare, if set, rewrites what the grammar would stumble on. It moves no byte.
	prepare func(string) string

	tree   *tree.Grammar
	byType []rule
}

// lazy loads a grammar on first use, so that it costs nothing at start-up.
type lazy struct {
	describe func() grammar
	once     sync.Once
	loaded   *grammar
}

func (l *lazy) get() *grammar {
	l.once.Do(func() {
		g := l.describe()
		g.tree = tree.Load(g.language)
		byName := map[string]rule{}
		for types, r := range g.rules {
			for name := range strings.FieldsSeq(types) {
				byName[name] = r
			}
		}
		byName["ERROR"] = unreadable
		for _, name := range g.tree.Types {
			g.byType = append(g.byType, byName[name])
		}
		l.loaded = &g
	})
	return l.loaded
}

func (g *grammar) prepared(text string) string {
	if g.prepare == nil {
		return text
	}
	return g.prepare(text)
}

// parse returns nil if tree-sitter gave up or ctx ended.
func (g *grammar) parse(ctx context.Context, text string) *syntax.File {
	b := syntax.NewBuilder(text, g.comment)
	if !g.walk(ctx, b, text) {
		return nil
	}
	return b.Finish()
}

// walk adds to b what it finds in code, which is b's text with any other language in it blanked.
func (g *grammar) walk(ctx context.Context, b *syntax.Builder, code string) bool {
	w := &walker{Builder: b, grammar: g, self: syntax.Unknown, ctx: ctx}
	parsed := g.tree.Parse(ctx, g.prepared(code), func(root tree.Node) {
		w.visit(root)
		w.salvage()
	})
	return parsed && ctx.Err() == nil
}

type walker struct {
	*syntax.Builder
	ctx      context.Context
	grammar  *grammar
	self     syntax.Ref // the type whose body is being walked
	receiver string     // its name, inside a block that adds methods to it
	inBody   bool       // variables are locals here, not symbols
	depth    int
	lost     [][2]int32 // the lines that did not parse
}

func unreadable(w *walker, n tree.Node) syntax.Ref {
	if first, last := w.At(n.Start()), w.At(n.End()); last > first {
		w.lost = append(w.lost, [2]int32{first, last})
	}
	return opaque(w, n)
}

// salvage guesses at the definitions that an error swallowed.
func (w *walker) salvage() {
	if w.lost == nil {
		return
	}
	defined := map[int32]bool{}
	for i := range w.Symbols {
		defined[w.Symbols[i].Line] = true
	}
	lost := make([]bool, w.Count()+1)
	end := int32(0) // the spans are in the order of their starts, so each line is marked once
	for _, span := range w.lost {
		for line := max(span[0], end+1); line <= span[1]; line++ {
			lost[line], end = true, line
		}
	}
	for _, s := range guess(w.Text).Symbols {
		if !defined[s.Line] && lost[s.Line] {
			s.Parent = syntax.Top
			w.Symbols = append(w.Symbols, s)
		}
	}
}

// maxDepth stops the walk of generated code that nests without end.
const maxDepth = 2000

func (w *walker) visit(n tree.Node) syntax.Ref {
	if !n.Exists() || w.depth > maxDepth {
		return syntax.Unknown
	}
	ref := syntax.Unknown
	w.depth++
	if r := w.grammar.byType[n.TypeID()]; r != nil {
		ref = r(w, n)
	} else {
		w.rest(n)
	}
	w.depth--
	return ref
}

// rest walks n's children, except those already handled.
func (w *walker) rest(n tree.Node, handled ...tree.Node) {
next:
	for child := range n.Children() {
		for _, h := range handled {
			if child == h {
				continue next
			}
		}
		w.visit(child)
	}
}

func (w *walker) use(of syntax.Ref, name tree.Node) syntax.Ref {
	if name.Text() == "" {
		return syntax.Unknown
	}
	return w.Use(of, name.Text(), name.Start())
}

// define adds the symbol that n defines. Its signature ends where body starts, if there is one.
func (w *walker) define(n, name, body tree.Node, kind syntax.Kind) int32 {
	at := syntax.Span{Start: n.Start(), Name: name.Start(), Body: n.End(), End: n.End()}
	if body.Exists() && (kind < syntax.Constant || n.End()-n.Start() > 100) {
		at.Body = body.Start()
	}
	return w.Define(w.bare(name), kind, w.receiver, at)
}

// bare is a name without its quotes and marks.
func (w *walker) bare(name tree.Node) string {
	return strings.TrimPrefix(strings.Trim(name.Text(), ":@'\"`"), w.grammar.sigil)
}

// inside runs walk within the symbol.
func (w *walker) inside(symbol int32, walk func()) {
	current := w.Current
	self := w.self
	receiver := w.receiver
	inBody := w.inBody
	block := w.Enter()
	s := &w.Symbols[symbol]
	if s.Kind < syntax.Module {
		w.self = w.Name(syntax.Bare, s.Name)
	}
	w.Current = symbol
	w.receiver = ""
	w.inBody = s.Kind.Callable()
	if w.ctx.Err() == nil {
		walk()
	}
	w.Leave(block)
	w.Current = current
	w.self = self
	w.receiver = receiver
	w.inBody = inBody
}

// inherit records the types that a clause such as `extends A, B` names.
func (w *walker) inherit(symbol int32, clause tree.Node) {
	for child := range clause.Children() {
		if w.grammar.byType[child.TypeID()] == nil {
			w.inherit(symbol, child)
		} else if ref := w.visit(child); ref != syntax.Unknown {
			w.Symbols[symbol].Bases = append(w.Symbols[symbol].Bases, ref)
		}
	}
}

func (w *walker) isVariable(n tree.Node) bool {
	for name := range strings.SplitSeq(w.grammar.variables, " ") {
		if name == n.Type() {
			return true
		}
	}
	return false
}

// bind declares the variables of a pattern. A lone variable stands for ref.
func (w *walker) bind(pattern tree.Node, ref syntax.Ref) {
	if w.isVariable(pattern) {
		w.Bind(pattern.Text(), ref)
		return
	}
	for child := range pattern.Children() {
		switch role := child.Role(); {
		case role == "type" || role == "right" || role == "value" && pattern.Type() != "pair_pattern" || role == "condition":
			w.visit(child)
		case w.isVariable(child) || w.grammar.byType[child.TypeID()] == nil:
			w.bind(child, syntax.Unknown)
		default:
			w.visit(child)
		}
	}
}

// declare makes name a local in a function, and a symbol elsewhere.
func (w *walker) declare(n, name, value tree.Node, kind syntax.Kind, ref syntax.Ref) {
	if w.inBody || !strings.HasSuffix(name.Type(), "identifier") && !w.isVariable(name) && name.Type() != "name" {
		w.bind(name, ref)
	} else if name.Text() != "" {
		w.Symbols[w.define(n, name, value, kind)].Type = ref
	}
}

// field defines a member of the class around the current method, unless it has one of that name.
func (w *walker) field(n, name tree.Node, ref syntax.Ref) {
	method := w.Current
	if name.Text() == "" || method == syntax.Top || w.Symbols[method].Kind != syntax.Method || w.Symbols[method].Parent == syntax.Top {
		return
	}
	class := w.Symbols[method].Parent
	if w.HasMember(class, w.bare(name)) {
		return
	}
	w.Current = class
	w.Symbols[w.define(n, name, tree.Node{}, syntax.Field)].Type = ref
	w.Current = method
}

func (w *walker) imports(statement tree.Node, imp syntax.Import) {
	if imp.Path != "" {
		w.Import(imp, statement.Start(), statement.End())
	}
}

// literal returns the text of a string with no interpolation.
func literal(n tree.Node) string {
	if content := n.Find("<"); strings.Contains(n.Type(), "string") && content == n.Find(">") && strings.HasPrefix(content.Type(), "string_") {
		return content.Text()
	}
	return ""
}

// known returns the first of two refs that is not Unknown.
func known(first, second syntax.Ref) syntax.Ref {
	if first != syntax.Unknown {
		return first
	}
	return second
}

// either returns the first of two nodes that exists.
func either(first, second tree.Node) tree.Node {
	if first.Exists() {
		return first
	}
	return second
}
