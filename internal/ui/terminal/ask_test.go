package terminal

import (
	"fmt"
	"strings"
	"testing"

	"lathe/internal/protocol"
)

func TestAQuestionShowsWhatTheModelSaysACommandIsFor(t *testing.T) {
	asked := &protocol.Permission{Tool: "Bash", Title: "make x", Input: []byte(`{"command":"make x","description":"Build\nthe \u001b[2Jparser"}`)}
	var rows []string
	for _, row := range permissionBody(asked, nil, "")(80) {
		rows = append(rows, fmt.Sprint(row))
	}
	if shown := strings.Join(rows, "\n"); !strings.Contains(shown, "The model says: Build the ") || strings.Contains(shown, "\x1b") {
		t.Errorf("it shows %q", shown)
	}
}
