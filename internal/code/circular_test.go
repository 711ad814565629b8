package code

import (
	"fmt"
	"strings"
	"testing"
)

// Each specialisation seems to inherit from all the others. Trying them in every order would never end.
func TestTypesThatInheritFromEachOtherAreLookedThroughOnce(t *testing.T) {
	var source strings.Builder
	source.WriteString("void flush() {}\n")
	for i := range 30 {
		fmt.Fprintf(&source, "template <> struct formatter<T%d> : formatter<int> { void write() { flush(); } };\n", i)
	}
	f := setUp(t, map[string]string{"format.hpp": source.String()})
	if text := f.ask(Request{Op: Refs, Query: "flush"}).Text; strings.Count(text, "flush();") != 30 {
		t.Error(text)
	}
}
