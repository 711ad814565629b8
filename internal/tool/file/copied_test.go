package file

import (
	"strings"
	"testing"
)

func TestALineThatReadCutShortIsNotWrittenBack(t *testing.T) {
	original := "a\n" + strings.Repeat("x", 5000) + "\n"
	k, f := setup(t, map[string]string{"f": original})
	k.Tools = append(k.Tools, f.PatchTool())
	_, shown, _ := strings.Cut(k.OK("Read", at("f")).Text, "2\t")
	shown, _, _ = strings.Cut(shown, "\n")
	k.Fails("Write", args{"file_path": "f", "content": "b\n" + shown + "\n"}, "cut short")
	k.Fails("Write", args{"file_path": "copy", "content": shown}, "cut short")
	k.Fails("Edit", args{"file_path": "f", "old_string": "a\n", "new_string": shown + "\n"}, "cut short")
	k.Fails("apply_patch", args{"input": "*** Begin Patch\n*** Add File: f\n+" + shown + "\n*** End Patch"}, "cut short")
	k.Holds("f", original)
	k.OK("Write", args{"file_path": "notes", "content": "Long lines end in … [3000 bytes cut]\n"})
}

func TestAPatchThatRewritesAFileLeavesNothingOut(t *testing.T) {
	original := "a()\nb()\nc()\nd()\ne()\nf()\ng()\nh()\n"
	k, f := setup(t, map[string]string{"f": original})
	k.Tools = append(k.Tools, f.PatchTool())
	k.OK("Read", at("f"))
	k.Fails("apply_patch", args{"input": "*** Begin Patch\n*** Add File: f\n+z()\n+// ... rest unchanged\n*** End Patch"}, "left out")
	k.Holds("f", original)
}
