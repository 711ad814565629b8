package file

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWriteThatLeavesCodeOutIsRefused(t *testing.T) {
	var functions []string
	for i := range 40 {
		functions = append(functions, fmt.Sprintf("def f%d():\n    return %d\n", i, i))
	}
	whole := strings.Join(functions, "")
	try := func(content string, refused bool) {
		t.Helper()
		k, _ := setup(t, map[string]string{"f": whole})
		k.OK("Read", at("f"))
		if !refused {
			k.OK("Write", write("f", content))
			return
		}
		k.Fails("Write", write("f", content), "line 3")
		k.Holds("f", whole)
	}
	for _, comment := range []string{"# %s", "    // %s", "/* %s */", "<!-- %s -->", "{/* %s */}", "-- (%s)"} {
		for _, words := range []string{"...", "… existing code …", "rest of the file", "other methods unchanged", "everything else stays the same", "其余代码不变"} {
			line := fmt.Sprintf(comment, words) + "\n"
			try(functions[0]+line, true)
			try(whole+line, false) // nothing is lost
		}
	}
	try(functions[0], false)
	try(functions[0]+"# The one function that is still needed.\n", false)
	try("def f0():\n    ...\n", false)
}
