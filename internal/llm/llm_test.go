package llm

import (
	"net/http"
	"slices"
	"testing"
)

func TestOverflow(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		window int // -1: not an overflow
	}{
		{400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, 200000},
		{400, `{"error":{"message":"This model's maximum context length is 16384 tokens. However, you requested 20000 tokens"}}`, 16384},
		{400, `{"error":{"code":400,"message":"request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"}}`, 8192},
		{400, `[{"error":{"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`, 1048576},
		{400, `{"error":"This model's maximum prompt length is 131072 but the request contains 140000 tokens"}`, 131072},
		{400, `{"error":{"message":"Your request exceeded model token limit: 262144"}}`, 262144},
		{400, `{"error":{"code":"context_length_exceeded","message":"too much"}}`, 0},
		{500, `{"error":"the input is longer than the context length"}`, 0},
		{400, `{"error":"the input length exceeds the context length"}`, 0},
		{0, `{"error":{"message":"Cannot truncate prompt with n_keep (17028) >= n_ctx (16384)"}}`, 16384},
		{400, `{"error":"Trying to keep the first 17490 tokens. The model is loaded with context length of only 16384 tokens"}`, 16384},
		{500, `{"error":"9,100 tokens will not go into a context window of 8,192"}`, 8192},
		{500, `{"error":"no memory for a context size of 65536 on 2 devices"}`, -1},
		{500, `{"error":"could not allocate 9126805504 bytes for n_ctx (65536)"}`, -1},
		{413, `<html>Too large</html>`, 0},
		{429, `{"error":{"type":"rate_limit_error","message":"Extra usage is required for long context requests."}}`, 0},
		{429, `{"message":"Too many tokens; reduce the length"}`, -1},
		{400, `{"error":{"message":"max_tokens: must be positive"}}`, -1},
	} {
		e := ParseError(c.status, http.Header{}, []byte(c.body))
		if window, ok := e.Overflow(); ok != (c.window >= 0) || ok && (window != c.window || e.Transient) {
			t.Errorf("%s: window %d, overflow %v, transient %v", c.body, window, ok, e.Transient)
		}
	}
}

func TestTheServerMayOverrideWhatIsRetried(t *testing.T) {
	if ParseError(500, http.Header{"X-Should-Retry": {"false"}}, nil).Transient || !ParseError(400, http.Header{"X-Should-Retry": {"true"}}, nil).Transient {
		t.Error("x-should-retry was ignored")
	}
}

func TestOnlyAPassingFaultInAStreamIsRetried(t *testing.T) {
	for body, want := range map[string]bool{
		`{"error":{"type":"overloaded_error"}}`: true, `{"error":{"code":"server_error"}}`: true, `{"error":{"code":502}}`: true,
		`{"error":"the runner stopped"}`: true, `{"type":"modelStreamErrorException"}`: true, `{"type":"error","code":"rate_limit_exceeded"}`: true,
		`{"error":{"code":"cyber_policy"}}`: false, `{"error":{"code":"never_heard_of"}}`: false, `{"error":{"code":400}}`: false,
		`{"type":"validationException"}`: false, `{"error":{"code":"moderation_blocked"}}`: false,
	} {
		if ParseError(0, nil, []byte(body)).Transient != want {
			t.Errorf("%s: retried is not %v", body, want)
		}
	}
}

func TestAnErrorPageIsToldByItsWords(t *testing.T) {
	for page, want := range map[string]string{
		"<!DOCTYPE html><html><head><title>Bad gateway</title><style>p { margin: 0 }</style></head></html>": "Bad gateway",
		"\n<html><script>track()</script><h1>Blocked</h1>\n<p>Ask R&amp;D.</p></html>":                      "Blocked Ask R&D.",
		"no model named <default>": "no model named <default>",
	} {
		if got := ParseError(502, nil, []byte(page)).Message; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATemplateThatObjectsHasRefused(t *testing.T) {
	const objection = `{"error":{"message":"Error rendering prompt with jinja template: no thinking beside content"}}`
	for status, want := range map[int]bool{0: true, 500: true, 503: false} {
		if e := ParseError(status, nil, []byte(objection)); e.Refused() != want || e.Transient == want {
			t.Errorf("status %d: refused %v, transient %v", status, e.Refused(), e.Transient)
		}
	}
}

func TestARoutersErrorGivesTheUpstreamsReason(t *testing.T) {
	e := ParseError(400, nil, []byte(`{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long: 9000 tokens > 8000 maximum\"}}"}}}`))
	if window, _ := e.Overflow(); window != 8000 {
		t.Error(e)
	}
}

func TestThinkTagsHoweverTheyAreSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		"\n<think>a < b</think>\n\nSo <think> is a tag.": {"a < b", "So <think> is a tag."},
		"<thing> one</think>":                            {"", "<thing> one</think>"},
		"<think>cut </thi":                               {"cut </thi", ""},
		" <th":                                           {"", " <th"},
	} {
		for size := 1; size <= len(text); size++ {
			var tags thinkTags
			got := map[Kind]string{}
			for piece := range slices.Chunk([]byte(text), size) {
				thought, answer := tags.split(string(piece))
				got[KindReasoning] += thought
				got[KindText] += answer
			}
			kind, rest := tags.flush()
			got[kind] += rest
			if got[KindReasoning] != want[0] || got[KindText] != want[1] {
				t.Errorf("%q in pieces of %d: %q", text, size, got)
			}
		}
	}
}

func TestArgumentsAreAlwaysAValidObject(t *testing.T) {
	for text, want := range map[string]string{
		``: `{}`, `{ "b": 1, "a": 2 }`: `{"b":1,"a":2}`, `{"a":"\ud83d"}`: "{\"a\":\"\uFFFD\"}", `[1]`: `{}`, `{"a":`: `{}`,
	} {
		var call Block
		setArguments(&call, text)
		if string(call.Input) != want || (call.Text != "") != (want == "{}" && text != "") {
			t.Errorf("%s: input %s, text %q", text, call.Input, call.Text)
		}
	}
}
