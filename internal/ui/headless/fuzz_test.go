package headless

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/protocol"
)

// eager is a session that finishes whatever it is given at once.
type eager struct{ events chan protocol.Event }

func (p eager) Submit(s protocol.Submission) error {
	switch s := s.(type) {
	case protocol.Prompt:
		p.events <- protocol.TurnEnded{Outcome: protocol.Done}
	case protocol.SetModel:
		p.events <- protocol.Handled{ID: s.ID}
	case protocol.Reconnect:
		p.events <- protocol.Handled{ID: s.ID}
	case protocol.RewindFiles:
		p.events <- protocol.FilesRewound{}
	}
	return nil
}

func (p eager) Events() <-chan protocol.Event { return p.events }
func (eager) Status() protocol.Status         { return protocol.Status{} }
func (eager) Commands() []protocol.Command    { return nil }

func (p eager) Close() error {
	close(p.events)
	return nil
}

// Whatever comes in, only JSON goes out, and the request after it is answered.
func FuzzStream(f *testing.F) {
	f.Add(`{"type":"control_request","request_id":"1","request":{"subtype":"initialize","hooks":{"Stop":[{"hookCallbackIds":["h"]}]},"systemPrompt":["a"]}}
{"type":"user","uuid":"u","message":{"content":[{"type":"text","text":"hi"},{"type":"image","source":{"type":"base64","data":"AA=="}}]}}
{"type":"control_request","request_id":2,"request":{"subtype":"rewind_files"}}
{"type":"control_response","response":{"request_id":"x"}}
[1]`)
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		const last = "\n" + `{"type":"control_request","request_id":"last","request":{"subtype":"mcp_status"}}`
		err := Serve(t.Context(), strings.NewReader(input+last), func(*Setup) (protocol.Session, error) {
			return eager{make(chan protocol.Event, len(input)+1)}, nil
		}, Options{Format: StreamJSON, Stdout: &out, Stderr: io.Discard})
		answered := err != nil && strings.Contains(err.Error(), "does not support the option")
		for line := range bytes.Lines(out.Bytes()) {
			answered = answered || gjson.GetBytes(line, "response.request_id").Str == "last"
			if !json.Valid(line) {
				t.Fatalf("lathe wrote %q", line)
			}
		}
		if !answered {
			t.Fatalf("the last request was not answered: %v\n%s", err, &out)
		}
	})
}
