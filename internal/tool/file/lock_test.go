package file

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"lathe/internal/tool"
)

// Each writer has tools of its own, as a process would, so only the lock on disk orders them.
func TestEveryEditOfSeveralWritersIsKept(t *testing.T) {
	const writers, edits = 4, 25
	root, text := t.TempDir(), ""
	for line := range writers * edits {
		text += fmt.Sprintf("old %d;\n", line)
	}
	if err := os.WriteFile(root+"/a", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			edit := New(&tool.Workspace{Root: root}).editTool()
			for line := writer * edits; line < (writer+1)*edits; line++ {
				input, _ := json.Marshal(editArgs{FilePath: "a", Old: fmt.Sprintf("old %d;", line), New: "new"})
				call, err := edit.Prepare(input)
				if err == nil {
					_, err = call.Run(t.Context(), tool.Grant{Hidden: func(string) bool { return false }})
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if after, _ := os.ReadFile(root + "/a"); strings.Contains(string(after), "old") {
		t.Errorf("edits were lost:\n%s", after)
	}
}
