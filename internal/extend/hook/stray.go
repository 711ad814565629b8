package hook

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// refusalAmidText reads a hook's JSON where other lines, such as a shell's greeting, are printed around it.
// Only what restricts is taken. The other text may be the model's own, which must not be able to approve a call.
func refusalAmidText(h *Hook, stdout []byte) (refusal Outcome, found bool) {
	if h.Event == SessionStart { // it has nothing to refuse
		return Outcome{}, false
	}
	silent := &Runner{}
	for _, said := range objectsIn(stdout) {
		said.SystemMessage = ""
		var one Outcome
		silent.apply(&one, h, &said)
		if one.Decision == "ask" || one.Blocked() {
			refusal.decide(one.Decision, one.Reason)
		}
		refusal.Halt = join(refusal.Halt, one.Halt)
		found = true
	}
	if h.speaksPlainly() { // then other JSON is context for the model
		found = refusal.Blocked() || refusal.Halt != ""
	}
	return refusal, found
}

// objectsIn gives the JSON objects that start a line and have some field of a hook's output.
func objectsIn(text []byte) (objects []output) {
	for len(text) > 0 {
		if text[0] == '{' {
			var said output
			decoder := json.NewDecoder(bytes.NewReader(text))
			_ = decoder.Decode(&said) // what is not JSON leaves it empty
			said.adoptMisplaced()
			if !reflect.ValueOf(said).IsZero() {
				objects = append(objects, said)
			}
			text = text[decoder.InputOffset():]
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return objects
}
