// Package golang reads Go with the standard parser, which is several times faster than tree-sitter.
package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"

	"lathe/internal/code/syntax"
)

// Parse returns what can be read of a file, even a broken one.
func Parse(text string) *syntax.File {
	w := &walker{Builder: syntax.NewBuilder(text, "//")}
	w.FlatScope = true
	file, err := parse(text)
	if err == nil {
		w.file(file)
		return w.Finish()
	}
	// An unclosed brace swallows the rest of the file, so each declaration is parsed by itself.
	const header = "package p;"
	start := 0
	for line := int32(2); line <= w.Count()+1; line++ {
		if line <= w.Count() && !startsDeclaration(w.Span(line, line)) {
			continue
		}
		piece := text[start:w.Offset(line)]
		end := w.Offset(line)
		w.shift = 0
		if start > 0 || startsDeclaration(piece) {
			piece, w.shift = header+piece, start-len(header)
		}
		w.end = end
		file, _ = parse(piece)
		w.file(file)
		start = end
	}
	return w.Finish()
}

func startsDeclaration(line string) bool {
	return slices.ContainsFunc([]string{"func ", "type ", "var ", "const "}, func(word string) bool {
		return len(line) > len(word) && line[:len(word)] == word
	})
}

// Errors lists a file's syntax errors.
func Errors(text string) (found []syntax.Error) {
	_, err := parse(text)
	list, _ := errors.AsType[scanner.ErrorList](err)
	lines := syntax.SplitLines(text)
	for _, e := range list {
		found = append(found, syntax.Error{Line: int(lines.At(e.Pos.Offset)), Message: e.Msg})
	}
	return found
}

func parse(text string) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
}

type walker struct {
	*syntax.Builder
	shift, end int // place a piece of a broken file in the whole
}

func (w *walker) offset(pos token.Pos) int {
	end := len(w.Text)
	if w.end > 0 {
		end = w.end
	}
	return max(min(int(pos)-1+w.shift, end), 0)
}

func (w *walker) define(name *ast.Ident, kind syntax.Kind, receiver string, n ast.Node, body token.Pos) int32 {
	end := w.offset(n.End())
	if end <= w.offset(name.Pos()) {
		end = w.end // unclosed
	}
	return w.Define(name.Name, kind, receiver,
		syntax.Span{Start: w.offset(n.Pos()), Name: w.offset(name.Pos()), Body: w.offset(body), End: end})
}

func (w *walker) file(file *ast.File) {
	if w.shift == 0 && file.Name != nil {
		w.Package = file.Name.Name
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			w.function(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				w.spec(spec, decl.Tok)
			}
		}
	}
}

func (w *walker) spec(spec ast.Spec, keyword token.Token) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		path, err := strconv.Unquote(spec.Path.Value)
		if err != nil {
			return
		}
		imp := syntax.Import{Path: path}
		if spec.Name != nil && spec.Name.Name == "." {
			imp.Name = syntax.Wildcard
		} else if spec.Name != nil {
			imp.Alias = spec.Name.Name
		}
		w.Import(imp, w.offset(spec.Pos()), w.offset(spec.End()))
		w.Imports[len(w.Imports)-1].Statement = "import " + w.Imports[len(w.Imports)-1].Statement
	case *ast.TypeSpec:
		w.typeSpec(spec)
	case *ast.ValueSpec:
		kind, body := syntax.Variable, spec.End()
		if keyword == token.CONST {
			kind = syntax.Constant
		}
		if len(spec.Values) > 0 && spec.End()-spec.Pos() > 100 {
			body = spec.Values[0].Pos()
		}
		for i, ref := range w.values(len(spec.Names), spec.Type, spec.Values) {
			if spec.Names[i].Name != "_" {
				w.Symbols[w.define(spec.Names[i], kind, "", spec, body)].Type = ref
			}
		}
	}
}

func (w *walker) typeSpec(spec *ast.TypeSpec) {
	defer w.Leave(w.Enter())
	w.typeParameters(spec.TypeParams)
	var members *ast.FieldList
	kind := syntax.Struct
	switch t := spec.Type.(type) {
	case *ast.StructType:
		members = t.Fields
	case *ast.InterfaceType:
		kind, members = syntax.Interface, t.Methods
	default:
		ref := w.expr(t)
		w.Symbols[w.define(spec.Name, syntax.Type, "", spec, spec.End())].Bases = []syntax.Ref{ref}
		return
	}
	self := w.define(spec.Name, kind, "", spec, members.Opening)
	w.Current = self
	for _, field := range members.List {
		ref := w.expr(field.Type)
		names := field.Names
		member := syntax.Field
		if names == nil {
			w.Symbols[self].Bases = append(w.Symbols[self].Bases, ref)
			if name := typeName(field.Type); name != nil && kind == syntax.Struct {
				names = []*ast.Ident{name}
			}
		} else if kind == syntax.Interface {
			member = syntax.Method
		}
		for _, name := range names {
			w.Symbols[w.define(name, member, "", field, field.Type.End())].Type = ref
		}
	}
	w.Current = syntax.Top
}

// typeName finds T in *T, T[P] and p.T.
func typeName(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.Ident:
		return e
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.ParenExpr:
		return typeName(e.X)
	case *ast.IndexExpr:
		return typeName(e.X)
	case *ast.IndexListExpr:
		return typeName(e.X)
	case *ast.SelectorExpr:
		return e.Sel
	}
	return nil
}

func (w *walker) function(decl *ast.FuncDecl) {
	defer w.Leave(w.Enter())
	receiver := ""
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		field := decl.Recv.List[0]
		if name := typeName(field.Type); name != nil {
			receiver = name.Name
			ref := w.Use(syntax.Bare, receiver, w.offset(name.Pos()))
			ast.Inspect(field.Type, func(n ast.Node) bool {
				if parameter, ok := n.(*ast.Ident); ok && parameter != name {
					w.Bind(parameter.Name, syntax.Unknown)
				}
				return true
			})
			for _, name := range field.Names {
				w.Bind(name.Name, ref)
			}
		}
	}
	self := w.define(decl.Name, syntax.Function, receiver, decl, decl.Type.End())
	w.typeParameters(decl.Type.TypeParams)
	w.Symbols[self].Type = w.signature(decl.Type, decl.Body)
}

func (w *walker) typeParameters(list *ast.FieldList) {
	for _, field := range fields(list) {
		for _, name := range field.Names {
			w.Bind(name.Name, syntax.Unknown)
		}
	}
	for _, field := range fields(list) {
		w.expr(field.Type)
	}
}

// signature walks a function and returns the type of its first result.
func (w *walker) signature(t *ast.FuncType, body *ast.BlockStmt) syntax.Ref {
	var room [8]syntax.Ref
	types := room[:0]
	all := [...][]*ast.Field{fields(t.Results), fields(t.Params)}
	for _, list := range all {
		for _, field := range list {
			types = append(types, w.expr(field.Type))
		}
	}
	result := syntax.Unknown
	if len(all[0]) > 0 {
		result = types[0]
	}
	if body == nil {
		return result
	}
	// The names are bound only now: in `func(url *url.URL)` the type is not the parameter's member.
	defer w.Leave(w.Enter())
	for _, list := range all {
		for _, field := range list {
			for _, name := range field.Names {
				w.Bind(name.Name, types[0])
			}
			types = types[1:]
		}
	}
	w.block(body.List)
	return result
}

func fields(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}
