package golang

import (
	"go/ast"
	"go/token"

	"lathe/internal/code/syntax"
)

func (w *walker) block(list []ast.Stmt) {
	block := w.Enter()
	for _, s := range list {
		w.stmt(s)
	}
	w.Leave(block)
}

// scoped walks the parts of a statement that has its own block.
func (w *walker) scoped(init ast.Stmt, condition ast.Expr, rest ...ast.Stmt) {
	block := w.Enter()
	w.stmt(init)
	w.expr(condition)
	w.block(rest)
	w.Leave(block)
}

func (w *walker) stmt(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.ExprStmt:
		w.expr(s.X)
	case *ast.AssignStmt:
		switch {
		case s.Tok != token.DEFINE:
			w.exprs(s.Lhs...)
			w.exprs(s.Rhs...)
		case len(s.Rhs) == 1:
			w.bind(w.expr(s.Rhs[0]), s.Lhs...)
		default:
			for i, ref := range w.values(len(s.Lhs), nil, s.Rhs) {
				w.bind(ref, s.Lhs[i])
			}
		}
	case *ast.DeclStmt:
		w.local(s.Decl)
	case *ast.ReturnStmt:
		w.exprs(s.Results...)
	case *ast.BlockStmt:
		w.block(s.List)
	case *ast.IfStmt:
		w.scoped(s.Init, s.Cond, s.Body, s.Else)
	case *ast.ForStmt:
		w.scoped(s.Init, s.Cond, s.Post, s.Body)
	case *ast.SwitchStmt:
		w.scoped(s.Init, s.Tag, s.Body)
	case *ast.TypeSwitchStmt:
		w.typeSwitch(s)
	case *ast.RangeStmt:
		block, element := w.Enter(), w.expr(s.X)
		if s.Tok == token.DEFINE {
			w.bind(element, s.Value, s.Key)
		} else {
			w.exprs(s.Key, s.Value)
		}
		w.stmt(s.Body)
		w.Leave(block)
	case *ast.CaseClause:
		w.exprs(s.List...)
		w.block(s.Body)
	case *ast.CommClause:
		w.scoped(s.Comm, nil, s.Body...)
	case *ast.SelectStmt:
		w.stmt(s.Body)
	case *ast.LabeledStmt:
		w.stmt(s.Stmt)
	case *ast.DeferStmt:
		w.expr(s.Call)
	case *ast.GoStmt:
		w.expr(s.Call)
	case *ast.IncDecStmt:
		w.expr(s.X)
	case *ast.SendStmt:
		w.exprs(s.Chan, s.Value)
	}
}

func (w *walker) typeSwitch(s *ast.TypeSwitchStmt) {
	defer w.Leave(w.Enter())
	w.stmt(s.Init)
	var names []ast.Expr
	if assign, ok := s.Assign.(*ast.AssignStmt); ok {
		names = assign.Lhs
		w.exprs(assign.Rhs...)
	} else {
		w.stmt(s.Assign)
	}
	for _, c := range s.Body.List {
		if c, ok := c.(*ast.CaseClause); ok {
			block, ref := w.Enter(), syntax.Unknown
			if len(c.List) == 1 {
				ref = w.expr(c.List[0])
			} else {
				w.exprs(c.List...)
			}
			w.bind(ref, names...)
			w.block(c.Body)
			w.Leave(block)
		}
	}
}

// bind declares names: the first stands for ref, and nothing is known of the rest.
func (w *walker) bind(ref syntax.Ref, names ...ast.Expr) {
	for _, name := range names {
		if name, ok := name.(*ast.Ident); ok {
			w.Bind(name.Name, ref)
		}
		ref = syntax.Unknown
	}
}

func (w *walker) local(decl ast.Decl) {
	group, ok := decl.(*ast.GenDecl)
	if !ok {
		return
	}
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			w.Bind(spec.Name.Name, syntax.Unknown)
			w.expr(spec.Type)
		case *ast.ValueSpec:
			for i, ref := range w.values(len(spec.Names), spec.Type, spec.Values) {
				w.Bind(spec.Names[i].Name, ref)
			}
		}
	}
}

// values walks the right side of a declaration of n names, and returns what each stands for.
func (w *walker) values(n int, declared ast.Expr, values []ast.Expr) []syntax.Ref {
	refs := make([]syntax.Ref, n)
	ref := w.expr(declared)
	for i := range refs {
		refs[i] = ref
	}
	for i, value := range values {
		if ref := w.expr(value); i < n && declared == nil {
			refs[i] = ref
		}
	}
	return refs
}

func (w *walker) exprs(list ...ast.Expr) {
	for _, e := range list {
		w.expr(e)
	}
}

// expr walks an expression or a type and returns what it stands for. A slice, map or channel stands
// for its element and a function for its result: they have no members of their own to confuse.
func (w *walker) expr(e ast.Expr) syntax.Ref {
	switch e := e.(type) {
	case *ast.Ident:
		if !predeclared(e.Name) {
			return w.Use(syntax.Bare, e.Name, w.offset(e.Pos()))
		}
	case *ast.SelectorExpr:
		return w.Use(w.expr(e.X), e.Sel.Name, w.offset(e.Sel.Pos()))
	case *ast.CallExpr:
		if name, ok := e.Fun.(*ast.Ident); ok && len(e.Args) > 0 && (name.Name == "new" || name.Name == "make" || name.Name == "append") {
			w.exprs(e.Args[1:]...)
			return w.expr(e.Args[0])
		}
		since := len(w.Uses)
		callee := w.expr(e.Fun)
		w.Called(callee, since)
		w.exprs(e.Args...)
		return callee
	case *ast.BinaryExpr:
		w.exprs(e.X, e.Y)
	case *ast.CompositeLit:
		return w.literal(e, syntax.Unknown)
	case *ast.StarExpr:
		return w.expr(e.X)
	case *ast.UnaryExpr:
		return w.expr(e.X)
	case *ast.ParenExpr:
		return w.expr(e.X)
	case *ast.IndexExpr:
		w.expr(e.Index)
		return w.expr(e.X)
	case *ast.IndexListExpr:
		w.exprs(e.Indices...)
		return w.expr(e.X)
	case *ast.SliceExpr:
		w.exprs(e.Low, e.High, e.Max)
		return w.expr(e.X)
	case *ast.TypeAssertExpr:
		w.expr(e.X)
		return w.expr(e.Type)
	case *ast.FuncLit:
		return w.signature(e.Type, e.Body)
	case *ast.FuncType:
		return w.signature(e, nil)
	case *ast.ArrayType:
		w.expr(e.Len)
		return w.expr(e.Elt)
	case *ast.MapType:
		w.expr(e.Key)
		return w.expr(e.Value)
	case *ast.ChanType:
		return w.expr(e.Value)
	case *ast.Ellipsis:
		return w.expr(e.Elt)
	case *ast.StructType:
		w.fieldTypes(e.Fields)
	case *ast.InterfaceType:
		w.fieldTypes(e.Methods)
	}
	return syntax.Unknown
}

func (w *walker) fieldTypes(list *ast.FieldList) {
	for _, field := range fields(list) {
		w.expr(field.Type)
	}
}

// literal walks a composite literal, whose type is implied if it is not written.
func (w *walker) literal(e *ast.CompositeLit, of syntax.Ref) syntax.Ref {
	keysAreFields := true
	switch e.Type.(type) {
	case nil:
	case *ast.MapType, *ast.ArrayType:
		of, keysAreFields = w.expr(e.Type), false
	default:
		of = w.expr(e.Type)
	}
	for _, value := range e.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); !ok || !keysAreFields {
				w.expr(pair.Key)
			} else if of != syntax.Unknown {
				w.Use(of, key.Name, w.offset(key.Pos()))
			}
			value = pair.Value
		}
		if inner, ok := value.(*ast.CompositeLit); ok {
			w.literal(inner, of)
		} else {
			w.expr(value)
		}
	}
	return of
}

// predeclared lists the built-in names that programs do not redefine; min, max and the like often are.
func predeclared(name string) bool {
	switch name {
	case "_", "nil", "true", "false", "iota", "len", "string", "bool", "byte", "error", "int", "int8", "int16",
		"int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "uintptr", "float32", "float64":
		return true
	}
	return false
}
