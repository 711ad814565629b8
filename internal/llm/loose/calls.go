package loose

import (
	"encoding/json"
	"slices"
	"strings"
)

// Call is one that a model wrote as text.
type Call struct {
	Name string
	// Arguments is a JSON object, or else the text that could not be read as one.
	Arguments string
}

// wrappers are the marks that chat templates put around calls. An empty closing mark is one that the template lacks.
var wrappers = [][2]string{
	{"<tool_call>", "</tool_call>"}, {"<tool_calls>", "</tool_calls>"}, {"<tools>", "</tools>"},
	{"<function_call>", "</function_call>"}, {"<function_calls>", "</function_calls>"},
	{"<minimax:tool_call>", "</minimax:tool_call>"}, {"<seed:tool_call>", "</seed:tool_call>"},
	{"<｜DSML｜function_calls>", "</｜DSML｜function_calls>"}, {"<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>"},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"}, {"<|tool_call_begin|>", "<|tool_call_end|>"},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"}, {"<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"},
	{"<|tool_call_start|>", "<|tool_call_end|>"}, {"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
	{"<|python_tag|>", "<|eom_id|>"}, {"[TOOL_CALLS]", ""}, {"<|tool_call|>", ""},
}

// separators come between a call's name and its JSON arguments.
var separators = []string{"[ARGS]", "<|tool_call_argument_begin|>", "<｜tool▁sep｜>"}

// Calls reads a reply that is calls and nothing else. Any other word in it, or a
// code fence around it, makes it an example, and then there are none. A call
// with no template's mark on it counts only if isTool knows its name.
func Calls(reply string, isTool func(name string) bool) []Call {
	p := callReader{reader: reader{rest: strings.TrimSpace(reply)}}
	for p.rest != "" && p.step() {
		p.rest = strings.TrimLeft(p.rest, ",;"+spaces)
	}
	switch {
	case p.rest != "" && len(p.calls) == 0 && isBrokenCall(reply):
		// It is a call all the same, and the model must hear that it did not run.
		return []Call{{Arguments: strings.TrimSpace(reply)}}
	case p.rest != "":
		return nil
	case !p.marked && slices.ContainsFunc(p.calls, func(c Call) bool { return !isTool(c.Name) }):
		return nil
	}
	return p.calls
}

type callReader struct {
	reader
	calls []Call
	// marked says that a template's mark has been seen.
	marked bool
}

// isBrokenCall reports whether a reply opens as a call, and is not prose about the mark that opens one.
func isBrokenCall(reply string) bool {
	reply = strings.TrimSpace(reply)
	if strings.HasPrefix(reply, "<function=") {
		return strings.HasSuffix(reply, "</function>") || strings.HasSuffix(reply, "</tool_call>")
	}
	return slices.ContainsFunc(wrappers, func(marks [2]string) bool {
		inside, opens := strings.CutPrefix(reply, marks[0])
		inside = strings.TrimSpace(inside)
		_, after, _ := strings.Cut(inside, marks[1])
		return opens && (strings.HasPrefix(inside, "{") || strings.HasPrefix(inside, "<")) && (marks[1] == "" || after == "")
	})
}

// step reads one mark or one call. It leaves the text as it was if neither comes next.
func (p *callReader) step() bool {
	for _, marks := range wrappers {
		if p.cut(marks[0]) || marks[1] != "" && p.cut(marks[1]) {
			p.marked = true
			return true
		}
	}
	before := p.rest
	for _, read := range []func() bool{p.functionTag, p.invokeTag, p.jsonCalls, p.pythonCalls, p.namedCall} {
		if read() {
			return true
		}
		p.rest = before
	}
	return false
}

// cut consumes a mark if it comes next, after white space.
func (p *callReader) cut(mark string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(p.rest, spaces), mark)
	if found {
		p.rest = rest
	}
	return found
}

// upTo consumes text up to and including a mark.
func (p *callReader) upTo(mark string) (text string, found bool) {
	text, p.rest, found = strings.Cut(p.rest, mark)
	return text, found
}

func (p *callReader) add(name string, arguments Object) bool {
	data, err := json.Marshal(arguments)
	if err == nil {
		p.calls = append(p.calls, Call{Name: name, Arguments: string(data)})
	}
	return err == nil
}

// object reads one JSON object.
func (p *callReader) object() (Object, bool) {
	value, ok := p.value()
	object, isObject := value.(Object)
	return object, ok && isObject
}

// jsonCalls reads {"name": …, "arguments": …}, or a list of those.
func (p *callReader) jsonCalls() bool {
	value, ok := p.value()
	if !ok {
		return false
	}
	if object, _ := value.(Object); len(object) == 1 && object["tool_calls"] != nil {
		value = object["tool_calls"]
	}
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	before := len(p.calls)
	for _, item := range list {
		name, arguments, ok := callIn(item)
		if !ok || !p.add(name, arguments) {
			p.calls = p.calls[:before]
			return false
		}
	}
	return len(list) > 0
}

// callIn takes a call out of an object. One with any other member, such as a tool's definition, is not a call.
func callIn(value any) (name string, arguments Object, ok bool) {
	object, _ := value.(Object)
	for key, member := range object {
		switch text, isText := member.(string); {
		case key == "id", key == "type":
		case isText && slices.Contains([]string{"name", "tool", "tool_name", "function"}, key):
			name = text
		case key == "function":
			name, arguments, _ = callIn(member)
		case slices.Contains([]string{"arguments", "parameters", "args", "input", "params", "tool_input"}, key):
			arguments, _ = unwrap(member)
		default:
			return "", nil, false
		}
	}
	isSchema := arguments["type"] == "object" && arguments["properties"] != nil
	return name, arguments, name != "" && arguments != nil && !isSchema
}

// pythonCalls reads [Read(file_path="a"), …]. Without the brackets it could be a line of code, unless a template marks it.
func (p *callReader) pythonCalls() bool {
	listed := p.cut("[")
	if !listed && !p.marked {
		return false
	}
	before := len(p.calls)
	for {
		name := p.word()
		if name == "" || !p.cut("(") {
			break
		}
		arguments, ok := p.members("=", ")")
		if !ok || !p.add(name, arguments) {
			break
		}
		p.cut(",")
		if !listed || p.cut("]") {
			return true
		}
	}
	p.calls = p.calls[:before]
	return false
}

// functionTag reads <function=NAME>, then JSON or <parameter=KEY>VALUE</parameter> tags, then </function>.
func (p *callReader) functionTag() bool {
	if !p.cut("<function=") {
		return false
	}
	name, ok := p.upTo(">")
	arguments := Object{}
	for ok && p.cut("<parameter=") {
		key, _ := p.upTo(">")
		var value string
		value, ok = p.upTo("</parameter>")
		ok = ok && !strings.Contains(value, "\n<parameter=")                       // one that was never closed has swallowed the next
		arguments[key] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n") // the template adds one line break on each side
	}
	if ok && strings.HasPrefix(strings.TrimLeft(p.rest, spaces), "{") {
		arguments, ok = p.object()
	}
	p.marked = p.marked || ok
	return ok && p.cut("</function>") && p.add(name, arguments)
}

// invokeTag reads <invoke name="NAME">, then <parameter name="KEY">VALUE</parameter> tags, then </invoke>.
func (p *callReader) invokeTag() bool {
	for _, space := range []string{"", "｜DSML｜"} {
		if !p.cut("<" + space + `invoke name="`) {
			continue
		}
		name, ok := p.upTo(`">`)
		arguments := Object{}
		for ok && p.cut("<"+space+`parameter name="`) {
			key, _ := p.upTo(`"`)
			p.upTo(">")
			arguments[key], ok = p.upTo("</" + space + "parameter>")
		}
		p.marked = p.marked || ok
		return ok && p.cut("</"+space+"invoke>") && p.add(name, arguments)
	}
	return false
}

// namedCall reads, inside a template's marks, a bare name and then JSON or <arg_key> and <arg_value> tags.
func (p *callReader) namedCall() bool {
	p.cut("function<｜tool▁sep｜>")
	name := p.word()
	if !p.marked || name == "" {
		return false
	}
	if p.cut(":") {
		p.word() // the call's number
	}
	for _, separator := range separators {
		p.cut(separator)
	}
	arguments := Object{}
	for p.cut("<arg_key>") {
		key, _ := p.upTo("</arg_key>")
		opened := p.cut("<arg_value>")
		value, closed := p.upTo("</arg_value>")
		if !opened || !closed {
			return false
		}
		arguments[key] = value
	}
	if len(arguments) > 0 {
		return p.add(name, arguments)
	}
	fenced := p.cut("```json")
	arguments, ok := p.object()
	return ok && (!fenced || p.cut("```")) && p.add(name, arguments)
}
