package syntax

import (
	"encoding/binary"
	"sort"
	"unsafe"
)

// AppendSymbols encodes the package and the symbols, which is all that most readers need.
func (f *File) AppendSymbols(buf []byte) []byte {
	c := codec{buf: buf}
	f.codeSymbols(&c)
	return c.buf
}

// AppendUses encodes the imports, names and uses.
func (f *File) AppendUses(buf []byte) []byte {
	c := codec{buf: buf}
	f.codeUses(&c)
	return c.buf
}

// DecodeSymbols undoes AppendSymbols. The caller has checked that data is undamaged, and gives it up.
func (f *File) DecodeSymbols(data []byte) {
	f.codeSymbols(reader(data))
}

// DecodeUses undoes AppendUses.
func (f *File) DecodeUses(data []byte) {
	f.codeUses(reader(data))
}

// codec reads or writes, so that one description of the layout serves both.
type codec struct {
	buf     []byte
	reading bool
	source  string // buf, for strings to share
	at      int
}

func reader(data []byte) *codec {
	return &codec{buf: data, source: unsafe.String(unsafe.SliceData(data), len(data)), reading: true}
}

func (f *File) codeSymbols(c *codec) {
	c.text(&f.Package)
	for i := range list(c, &f.Symbols) {
		s := &f.Symbols[i]
		c.text(&s.Name)
		c.text(&s.Container)
		c.text(&s.Signature)
		c.text(&s.Doc)
		c.flags(&s.Declared, &s.Private)
		number(c, &s.Kind, 0)
		number(c, &s.Parent, 0)
		number(c, &s.Line, 0)
		number(c, &s.Start, s.Line)
		number(c, &s.End, s.Line)
		number(c, &s.Type, 0)
		for j := range list(c, &s.Bases) {
			number(c, &s.Bases[j], 0)
		}
	}
}

func (f *File) codeUses(c *codec) {
	c.flags(&f.Parsed, new(bool))
	c.text(&f.Locals)
	for i := range list(c, &f.Imports) {
		imp := &f.Imports[i]
		c.text(&imp.Path)
		c.text(&imp.Name)
		c.text(&imp.Alias)
		c.text(&imp.Statement)
		number(c, &imp.Kind, 0)
		number(c, &imp.Line, 0)
		number(c, &imp.Scope, 0)
	}
	for i := range list(c, &f.Names) {
		n := &f.Names[i]
		c.text(&n.Text)
		number(c, &n.Of, 0)
		number(c, &n.Scope, 0)
	}
	line := int32(0)
	for i := range list(c, &f.Uses) {
		u := &f.Uses[i]
		step := (u.Line-line)<<1 | bit(u.Call)
		number(c, &u.Name, 0)
		number(c, &step, 0)
		line += step >> 1
		if c.reading {
			u.Line, u.Call = line, step&1 != 0
		}
	}
}

// number codes *v as its difference from base.
func number[T ~int32 | ~uint8](c *codec, v *T, base T) {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, int64(*v-base))
		return
	}
	n, size := binary.Varint(c.buf[c.at:])
	*v, c.at = T(n)+base, c.at+size
}

// list codes a slice's length and returns it.
func list[T any](c *codec, items *[]T) int {
	n := int32(len(*items))
	number(c, &n, 0)
	if c.reading && n > 0 {
		*items = make([]T, n)
	}
	return int(n)
}

func (c *codec) text(s *string) {
	n := int32(len(*s))
	number(c, &n, 0)
	if c.reading {
		*s, c.at = c.source[c.at:c.at+int(n)], c.at+int(n)
	} else {
		c.buf = append(c.buf, *s...)
	}
}

func (c *codec) flags(a, b *bool) {
	n := bit(*a) | bit(*b)<<1
	number(c, &n, 0)
	if c.reading {
		*a, *b = n&1 != 0, n&2 != 0
	}
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// AppendShape encodes all that the edges of other files can depend on: what the file defines and
// imports, without the bodies and the line numbers that most edits change.
func (f *File) AppendShape(buf []byte) []byte {
	c := &codec{buf: buf}
	chain := func(ref Ref) {
		for ; ref >= 0; ref = f.Names[ref].Of {
			c.text(&f.Names[ref].Text)
			number(c, &f.Names[ref].Scope, 0)
		}
		number(c, &ref, 0)
	}
	c.text(&f.Package)
	for i := range list(c, &f.Symbols) {
		s := &f.Symbols[i]
		c.text(&s.Name)
		c.text(&s.Container)
		c.flags(&s.Declared, &s.Private)
		number(c, &s.Kind, 0)
		number(c, &s.Parent, 0)
		if s.Kind <= Macro { // `partial`, or the `this` of an extension
			c.text(&s.Signature)
		}
		chain(s.Type)
		for j := range list(c, &s.Bases) {
			chain(s.Bases[j])
		}
	}
	for i := range f.Imports {
		imp := &f.Imports[i]
		c.text(&imp.Statement)
		c.text(&imp.Path)
		c.text(&imp.Name)
		c.text(&imp.Alias)
		number(c, &imp.Scope, 0)
		if imp.Kind == Namespace {
			above := int32(sort.Search(len(f.Symbols), func(j int) bool { return f.Symbols[j].Line >= imp.Line }))
			number(c, &above, 0)
		}
	}
	return c.buf
}
