package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// stream plays a reply's steps as the Messages API would send them.
type stream struct {
	w         http.ResponseWriter
	done      <-chan struct{}
	request   *Request
	signature string
	cached    int
	// translator is set for any API but Messages.
	translator *translator
	// framed is set for Bedrock.
	framed bool

	begun  bool
	blocks int
	stop   string
	usage  object
	output int
}

func (s *stream) play(steps []step) error {
	for _, step := range steps {
		if step.verb == "usage" {
			var in int
			if _, err := fmt.Sscan(step.args, &in, &s.output); err != nil {
				return err
			}
			s.usage = object{"input_tokens": in}
		}
	}
	fixed, stop := s.usage != nil, ""
	for _, step := range steps {
		first, rest, _ := strings.Cut(step.args, " ")
		text := strings.ReplaceAll(step.args, `\n`, "\n")
		if !fixed {
			s.output += len(step.args)/4 + 1
		}
		switch step.verb {
		case "purpose", "when", "expect", "reject", "usage":
		case "text":
			s.block(object{"type": "text", "text": ""}, "text_delta", "text", text)
			s.endBlock()
		case "think":
			s.block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", text)
			s.delta("signature_delta", "signature", s.signature)
			s.endBlock()
		case "call", "half":
			id := fmt.Sprintf("toolu_%d_%d", s.request.Number, s.blocks)
			s.block(object{"type": "tool_use", "id": id, "name": first, "input": object{}}, "input_json_delta", "partial_json", rest)
			s.stop = "tool_use"
			if step.verb == "call" {
				s.endBlock()
			}
		case "event":
			s.begin()
			s.write(gjson.Get(step.args, "type").Str, []byte(step.args))
		case "stop":
			stop = step.args
		case "header":
			s.w.Header().Set(first, rest)
		case "status":
			code, err := strconv.Atoi(first)
			if err == nil {
				s.refuse(code, rest)
			}
			return err
		case "error":
			s.begin()
			s.send(object{"type": "error", "error": object{"type": first, "message": rest}})
			return nil
		case "cut":
			s.begin()
			return nil
		case "stall":
			for s.begin(); s.pause(20 * time.Millisecond); {
				s.send(object{"type": "ping"})
			}
			return nil
		case "sleep":
			d, err := time.ParseDuration(step.args)
			if err != nil || !s.pause(d) {
				return err
			}
		case "await":
			for _, err := os.Stat(step.args); err != nil; _, err = os.Stat(step.args) {
				if !s.pause(5 * time.Millisecond) {
					return nil
				}
			}
		case "touch":
			s.flush()
			if err := os.WriteFile(step.args, nil, 0o600); err != nil {
				return err
			}
		default:
			return fmt.Errorf("the script has an unknown step %q", step.verb)
		}
	}
	s.begin()
	s.send(object{"type": "message_delta", "delta": object{"stop_reason": cmp.Or(stop, s.stop, "end_turn")}, "usage": object{"output_tokens": s.output}})
	s.send(object{"type": "message_stop"})
	return nil
}

// pause reports whether the client is still there afterwards.
func (s *stream) pause(d time.Duration) bool {
	s.flush()
	select {
	case <-time.After(d):
		return true
	case <-s.done:
		return false
	}
}

func (s *stream) flush() {
	if s.begun {
		_ = http.NewResponseController(s.w).Flush()
	}
}

func (s *stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	if s.usage == nil {
		s.usage = object{"input_tokens": 0, "cache_read_input_tokens": s.cached, "cache_creation_input_tokens": len(s.request.Body)/4 - s.cached}
	}
	s.usage["output_tokens"] = 0
	s.w.Header().Set("Content-Type", "text/event-stream")
	if s.framed {
		s.w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	}
	s.send(object{"type": "message_start", "message": object{
		"id": fmt.Sprintf("msg_%d", s.request.Number), "type": "message", "role": "assistant",
		"model": s.request.message("model").Str, "content": []object{}, "usage": s.usage,
	}})
}

// block opens a block and sends its content in small pieces, as a model does.
func (s *stream) block(start object, kind, field, content string) {
	s.begin()
	s.send(object{"type": "content_block_start", "index": s.blocks, "content_block": start})
	for runes := []rune(content); len(runes) > 0; {
		n := min(len(runes), 24)
		s.delta(kind, field, string(runes[:n]))
		runes = runes[n:]
	}
}

func (s *stream) delta(kind, field, content string) {
	s.send(object{"type": "content_block_delta", "index": s.blocks, "delta": object{"type": kind, field: content}})
}

func (s *stream) endBlock() {
	s.send(object{"type": "content_block_stop", "index": s.blocks})
	s.blocks++
}

func (s *stream) send(event object) {
	data, _ := json.Marshal(event)
	if s.translator == nil {
		s.write(fmt.Sprint(event["type"]), data)
		return
	}
	for _, translated := range s.translator.translate(gjson.ParseBytes(data)) {
		fmt.Fprint(s.w, s.translator.frame(translated))
	}
}

func (s *stream) write(kind string, data []byte) {
	if s.framed {
		_, _ = s.w.Write(frame(kind, data))
		return
	}
	_, _ = fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, data)
}

func (s *stream) refuse(status int, message string) {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
	body := []byte(message)
	if !json.Valid(body) {
		body, _ = json.Marshal(object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}})
	}
	s.w.Header().Set("Content-Type", "application/json")
	s.w.WriteHeader(status)
	_, _ = s.w.Write(body)
}
