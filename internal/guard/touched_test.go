package guard_test

import (
	"maps"
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
)

func TestAResultNamesTheFilesThatACommandChanged(t *testing.T) {
	r := newRig(t, map[string]string{"changed": "old", "removed": "gone", "same": "same"}).start("", guard.Options{Mode: protocol.ModeBypass})
	result, _ := r.gate.Run(t.Context(), r.request("Bash", "command", "echo new > changed; rm removed; touch same; mkdir d; echo new > d/made"))
	got := map[string]string{}
	for _, file := range result.Touched {
		before := []byte("(none)")
		if file.Before != nil {
			before, _ = file.Before()
		}
		got[r.ws.Rel(file.Path)] = string(before)
	}
	if want := map[string]string{"changed": "old", "removed": "gone", "d/made": "(none)"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
