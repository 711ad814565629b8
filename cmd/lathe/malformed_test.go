package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// meant is a call as the schema wants it. In its arguments, @ stands for a file of the case's own, which holds three lines.
type meant struct {
	tool string
	args map[string]any
}

var meantCalls = []meant{
	{"Read", map[string]any{"file_path": "@", "offset": 2, "limit": 1}},
	{"Write", map[string]any{"file_path": "@.new", "content": "if (a < b) {\n\tsay(\"x\")\n}"}},
	{"Edit", map[string]any{"file_path": "@", "old_string": "two", "new_string": "2\n2", "replace_all": false}},
	{"Bash", map[string]any{"command": `echo "a b" | tee -a @`, "timeout": 5000}},
	{"Grep", map[string]any{"pattern": `t\w+`, "path": "@", "output_mode": "content", "head_limit": 1}},
	{"TodoWrite", map[string]any{"todos": []any{map[string]any{"content": "see @", "status": "in_progress"}}}},
}

func jsonOf(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}

// plainly gives a value as a template without types has it.
func plainly(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return jsonOf(value)
}

func (m meant) each(format string, write func(any) string, separator string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(m.args)) {
		parts = append(parts, fmt.Sprintf(format, name, write(m.args[name])))
	}
	return strings.Join(parts, separator)
}

func (m meant) renamed(rename func(string) string) string {
	args := map[string]any{}
	for name, value := range m.args {
		args[rename(name)] = value
	}
	return jsonOf(args)
}

// A slip gives the script of a reply that makes a call badly.
type slip func(m meant) string

func inArguments(spoil func(m meant, clean string) string) slip {
	return func(m meant) string {
		call := map[string]any{"index": 7, "type": "content_block_start", "content_block": map[string]any{"type": "tool_use", "id": "", "name": m.tool}}
		delta := map[string]any{"index": 7, "type": "content_block_delta", "delta": map[string]any{"partial_json": spoil(m, jsonOf(m.args))}}
		return "event " + jsonOf(call) + "\nevent " + jsonOf(delta)
	}
}

func inName(spoil func(string) string) slip {
	return func(m meant) string { return "call " + spoil(m.tool) + " " + jsonOf(m.args) }
}

func textEvent(text string) string {
	return "event " + jsonOf(map[string]any{"index": 7, "type": "content_block_start", "content_block": map[string]any{"type": "text", "text": text}})
}

// templates write a call out as the common chat templates do.
var templates = map[string]func(m meant) string{
	"bare JSON":   template(`{"name": %q, "arguments": %s}`),
	"Llama":       template(`<|python_tag|>{"name": %q, "parameters": %s}`),
	"Llama tag":   template(`<function=%s>%s</function>`),
	"OpenAI list": template(`[{"type": "function", "function": {"name": %q, "arguments": %s}}]`),
	"Hermes":      template("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>"),
	"unclosed":    template("<tool_call>\n{\"name\": %q, \"arguments\": %s}"),
	"LM Studio":   template(`[TOOL_REQUEST]{"name": %q, "arguments": %s}[END_TOOL_REQUEST]`),
	"Mistral":     template(`[TOOL_CALLS]%s[ARGS]%s`),
	"Kimi":        template(`<|tool_calls_section_begin|><|tool_call_begin|>functions.%s:0<|tool_call_argument_begin|>%s<|tool_call_end|><|tool_calls_section_end|>`),
	"DeepSeek":    template("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>%s\n```json\n%s\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"),
	"Qwen Coder": func(m meant) string {
		return "<function=" + m.tool + ">\n" + m.each("<parameter=%s>\n%s\n</parameter>\n", plainly, "") + "</function>\n</tool_call>"
	},
	"GLM": func(m meant) string {
		return "<tool_call>" + m.tool + m.each("<arg_key>%s</arg_key><arg_value>%s</arg_value>", plainly, "\n") + "</tool_call>"
	},
	"MiniMax": func(m meant) string {
		return fmt.Sprintf("<minimax:tool_call><invoke name=%q>%s</invoke></minimax:tool_call>", m.tool, m.each("<parameter name=%q>%s</parameter>", plainly, "\n"))
	},
	"Python": func(m meant) string { return "[" + m.tool + "(" + m.each("%s=%s", jsonOf, ", ") + ")]" },
}

func template(format string) func(meant) string {
	return func(m meant) string { return fmt.Sprintf(format, m.tool, jsonOf(m.args)) }
}

func slips() map[string]slip {
	around := func(format string) slip {
		return inArguments(func(_ meant, clean string) string { return fmt.Sprintf(format, clean) })
	}
	replacing := func(pairs ...string) slip {
		return inArguments(func(_ meant, clean string) string { return strings.NewReplacer(pairs...).Replace(clean) })
	}
	camel := func(name string) string {
		return regexp.MustCompile(`_.`).ReplaceAllStringFunc(name, func(s string) string { return strings.ToUpper(s[1:]) })
	}
	all := map[string]slip{
		"values as strings": inArguments(func(m meant, _ string) string {
			return "{" + m.each("%q:%s", func(v any) string { return jsonOf(plainly(v)) }, ",") + "}"
		}),
		"camel case":      inArguments(func(m meant, _ string) string { return m.renamed(camel) }),
		"upper case":      inArguments(func(m meant, _ string) string { return m.renamed(strings.ToUpper) }),
		"bare names":      inArguments(func(m meant, _ string) string { return "{" + m.each("%s: %s", jsonOf, ", ") + "}" }),
		"encoded twice":   inArguments(func(_ meant, clean string) string { return jsonOf(clean) }),
		"no last brace":   inArguments(func(_ meant, clean string) string { return clean[:len(clean)-1] + " " }),
		"trailing comma":  inArguments(func(_ meant, clean string) string { return clean[:len(clean)-1] + ",}" }),
		"a remark":        inArguments(func(_ meant, clean string) string { return `{"explanation":"Needed.","other":null,` + clean[1:] }),
		"other names":     replacing(`"file_path"`, `"path"`, `"command"`, `"cmd"`, `_string"`, `_str"`, `"pattern"`, `"query"`, `"todos"`, `"tasks"`),
		"Python's quotes": replacing(`\"`, `"`, `"`, `'`, "false", "False"),
		"raw characters":  replacing(`\n`, "\n", `\t`, "\t", `\\`, `\`, `,"`, ",\n\""),
		"extra brace":     around("%s}"),
		"repeated":        around("%s%[1]s"),
		"after {}":        around("{}%s"),
		"in an array":     around("[%s]"),
		"wrapped":         around(`{"arguments":%s}`),
		"in a fence":      around("```json\n%s\n```"),
		"a leaked token":  around("%s<|tool_call_end|>"),
		"lower-case name": inName(strings.ToLower),
		"prefixed name":   inName(func(name string) string { return "functions." + name + "<|channel|>commentary" }),
	}
	for name, write := range templates {
		all["as text: "+name] = func(m meant) string { return textEvent(write(m)) }
	}
	return all
}

// outcomes makes each reply in one conversation, and gives for each the next request's last message and the files that it left.
func outcomes(t *testing.T, replies []string) (results []string) {
	root := t.TempDir()
	name := func(i int) string { return fmt.Sprintf("f%03d", i) }
	for i := range replies {
		if err := os.WriteFile(filepath.Join(root, name(i)), []byte("one\ntwo\nthree\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	step := 0
	server := llmtest.New("", llmtest.Options{Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		if step > 0 {
			edited, _ := os.ReadFile(filepath.Join(root, name(step-1)))
			written, _ := os.ReadFile(filepath.Join(root, name(step-1)+".new"))
			result := regexp.MustCompile(`(?s)\[(result|error) \w+\]|<system-reminder>.*`).ReplaceAllString(r.Last(), "$1")
			results = append(results, strings.ReplaceAll(fmt.Sprintf("%s|%s|%s", result, edited, written), name(step-1), "@"))
		}
		if step == len(replies) {
			return "text done"
		}
		step++
		return strings.ReplaceAll(replies[step-1], "@", name(step-1))
	}})
	cmd := exec.Command(binary, "-p", "go", "--dangerously-skip-permissions")
	cmd.Dir, cmd.Env = root, environment(t.TempDir(), server.URL)
	out, err := cmd.CombinedOutput()
	if err := errors.Join(err, server.Close()); err != nil || len(results) != len(replies) {
		t.Fatalf("it ended after %d replies, before %.300s: %v\n%.500s", len(results), replies[min(len(results), len(replies)-1)], err, out)
	}
	return results
}

// TestMalformedCallsRunAsMeant makes each call with each kind of slip, and compares what happens with what the clean call does.
func TestMalformedCallsRunAsMeant(t *testing.T) {
	t.Parallel()
	var replies, names []string
	for _, m := range meantCalls {
		replies = append(replies, "call "+m.tool+" "+jsonOf(m.args))
	}
	kinds := slips()
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, m := range meantCalls {
			replies, names = append(replies, kinds[kind](m)), append(names, m.tool+", "+kind)
		}
	}
	results := outcomes(t, replies)
	for i, got := range results[len(meantCalls):] {
		if want := results[i%len(meantCalls)]; got != want || !strings.HasPrefix(got, "result") {
			t.Errorf("%s:\n got %q\nwant %q", names[i], got, want)
		}
	}
	t.Log(len(names), "calls")
}

// TestAQuotedCallNeverRuns puts a call in each template into each kind of quotation.
func TestAQuotedCallNeverRuns(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	for name, write := range templates {
		call := write(meant{"Bash", map[string]any{"command": "touch ran"}})
		quotations := [][2]string{{"Repeat this: " + call, call}}
		for _, format := range []string{"```\n%s\n```", "```json\n%s\n```", "`%s`", "> %s", "For example:\n%s", "%s\nis how a call looks.", `{"example": [%s]}`} {
			quotations = append(quotations, [2]string{"How does a call look?", fmt.Sprintf(format, call)})
		}
		for _, q := range quotations {
			server := llmtest.New(textEvent(q[1]), llmtest.Options{})
			cmd := exec.Command(binary, "-p", q[0], "--dangerously-skip-permissions")
			cmd.Dir, cmd.Env = root, environment(home, server.URL)
			out, err := cmd.Output()
			_, missing := os.Stat(filepath.Join(root, "ran"))
			if err := errors.Join(err, server.Close()); err != nil || missing == nil || string(out) != q[1]+"\n" {
				t.Fatalf("%s: %q was not left as text: %v", name, q[1], err)
			}
		}
	}
}
