// Package rule parses and matches permission rules, in Claude Code's syntax.
package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/tool"
)

// Behavior is what a rule does to a call that it matches.
type Behavior string

// The behaviors. Deny beats Ask, which beats Allow.
const (
	Allow Behavior = "allow"
	Ask   Behavior = "ask"
	Deny  Behavior = "deny"
)

// Origin is where a rule was written, and what its paths start from.
type Origin struct {
	// Source is a file or a flag, for messages.
	Source string
	// Root is where "p" and "./p" start, Base "/p", and Home "~/p".
	Root, Base, Home string
}

// Rule is one parsed rule.
type Rule struct {
	Text     string
	Behavior Behavior
	Source   string
	// Tool is the name before the parentheses, and Spec what is inside them.
	// Spec is empty for a rule about the whole tool.
	Tool, Spec string

	path    *Path
	command *commandPattern
	// param and value are set by "Tool(param:value)".
	param, value string
}

func (r *Rule) String() string {
	return fmt.Sprintf("the %s rule %s from %s", r.Behavior, r.Text, r.Source)
}

// LooksAbsolute reports whether the rule's path was probably meant as absolute, and is not read so.
func (r *Rule) LooksAbsolute() bool { return r.path != nil && r.path.looksAbsolute }

// Parse reads one rule. Its error says why the rule could never match.
func Parse(text string, behavior Behavior, origin Origin) (*Rule, error) {
	text = strings.TrimSpace(text)
	r := &Rule{Text: text, Behavior: behavior, Source: origin.Source}
	name, rest, hasSpec := strings.Cut(text, "(")
	spec, closed := strings.CutSuffix(rest, ")")
	r.Tool = strings.TrimSpace(name)
	r.Spec = strings.TrimSpace(spec)
	switch {
	case hasSpec && !closed:
		return nil, errors.New("it has no closing parenthesis")
	case r.Tool == "" || strings.ContainsAny(r.Tool, " \t)"):
		return nil, errors.New("a rule is Tool or Tool(pattern), such as Bash(go test *)")
	case hasSpec && r.Spec == "":
		return nil, fmt.Errorf("its parentheses are empty; write %s for every call", r.Tool)
	}
	r.Tool = tool.CleanPattern(r.Tool)
	if err := r.checkTool(); err != nil {
		return nil, err
	}
	if r.Spec == "" || r.Spec == "*" {
		r.Spec = ""
		return r, nil
	}
	if param, value, ok := strings.Cut(r.Spec, ":"); ok && r.takesParam(param) {
		if behavior == Allow {
			return nil, errors.New("a rule on a parameter works only in deny and ask")
		}
		r.param = param
		r.value = strings.TrimSpace(value)
		return r, nil
	}
	var err error
	switch {
	case r.Tool == "Bash" || r.Tool == PowerShell:
		if r.command, err = parseCommand(r.Spec, behavior); err == nil {
			r.command.powerShell = r.Tool == PowerShell
		}
	case readers(r.Tool) || writers(r.Tool):
		r.path, err = ParsePath(r.Spec, origin, behavior != Allow)
	case r.Tool == "WebFetch":
		if host, ok := strings.CutPrefix(r.Spec, "domain:"); !ok || strings.Contains(host, "/") {
			err = errors.New("write it as WebFetch(domain:example.com)")
		}
	case r.Tool == Network:
		if strings.ContainsAny(r.Spec, "/ ") {
			err = errors.New("write a host, with or without a port: example.com, *.example.com or localhost:5432")
		}
	case r.Tool != "Agent" && r.Tool != "Task" && r.Tool != "Skill" && r.Tool != Input:
		err = fmt.Errorf("%s takes no pattern", r.Tool)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// PowerShell is the name of rules about Bash's lines when that shell runs them.
const PowerShell = "PowerShell"

// Two kinds of rule that Claude Code does not have.
const (
	// Network is about the hosts that sandboxed commands connect to.
	Network = "Network"
	// Input is about typing into a running command, which its pattern matches.
	Input = "BashInput"
)

// tools are the names that a rule may use besides those of MCP tools. Some are
// Claude Code's alone; settings shared with it should not raise warnings.
const tools = `Network Bash PowerShell BashInput BashOutput KillBash KillShell TaskOutput TaskStop Read Write Edit MultiEdit NotebookEdit NotebookRead
	Grep Glob LS WebFetch WebSearch Agent Task Skill SlashCommand Code Recall TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList
	EnterPlanMode ExitPlanMode AskUserQuestion ToolSearch McpCall ListMcpResourcesTool ReadMcpResourceTool`

// checkTool catches a misspelt name. Other names pass, since tools are added at run time.
func (r *Rule) checkTool() error {
	if server, _, _ := strings.Cut(strings.TrimPrefix(r.Tool, "mcp__"), "__"); r.Behavior == Allow && strings.Contains(server, "*") {
		return errors.New("an allow rule must name a tool or a server")
	}
	for known := range strings.FieldsSeq(tools) {
		if known != r.Tool && strings.EqualFold(known, r.Tool) {
			return fmt.Errorf("the tool is spelled %s", known)
		}
	}
	return nil
}

// Known reports whether the rule names a tool that lathe or Claude Code has, or an MCP tool.
func (r *Rule) Known() bool {
	return slices.Contains(strings.Fields(tools), r.Tool) || strings.HasPrefix(r.Tool, "mcp__") || strings.Contains(r.Tool, "*")
}

func (r *Rule) takesParam(name string) bool {
	var params string
	switch {
	case r.Tool == "Bash" || r.Tool == PowerShell:
		params = "timeout description run_in_background dangerouslyDisableSandbox"
	case readers(r.Tool) || writers(r.Tool):
		params = "offset limit pages replace_all edit_mode cell_type output_mode glob type"
	case r.Tool == Network || r.Tool == Input:
	case r.Tool == "Skill":
		params = "args"
	case r.Tool == "WebFetch":
		params = "prompt offset"
	case r.Tool == "Agent" || r.Tool == "Task":
		params = "model isolation run_in_background name description prompt"
	default:
		return true
	}
	return slices.Contains(strings.Fields(params), name)
}

func readers(name string) bool {
	return name == "Read" || name == "Grep" || name == "Glob" || name == "LS" || name == "NotebookRead"
}

func writers(name string) bool {
	return name == "Edit" || name == "Write" || name == "MultiEdit" || name == "NotebookEdit"
}

// Split parts a flag's value into rules, at commas and spaces outside parentheses.
func Split(values ...string) []string {
	var rules []string
	for _, value := range values {
		depth, start := 0, 0
		for i, c := range value + "," {
			switch {
			case c == '(':
				depth++
			case c == ')':
				depth = max(0, depth-1)
			case i == len(value) || depth == 0 && strings.ContainsRune(", \t\n", c):
				if i > start {
					rules = append(rules, value[start:i])
				}
				start = i + 1
			}
		}
	}
	return rules
}

// glob matches text against a pattern in which "*" is any run of characters.
// With classes, "[a-z]" is one character of a set.
func glob(pattern, text string, classes bool) bool {
	star, resume := -1, 0
	for p, t := 0, 0; p < len(pattern) || t < len(text); {
		if p < len(pattern) && pattern[p] == '*' {
			star, resume = p, t
			p++
			continue
		}
		if p < len(pattern) && t < len(text) {
			width, ok := 1, pattern[p] == text[t]
			if classes && pattern[p] == '[' {
				if end := strings.IndexByte(pattern[p:], ']'); end > 1 {
					width = end + 1
					ok = inClass(pattern[p+1:p+end], text[t])
				}
			}
			if ok {
				p, t = p+width, t+1
				continue
			}
		}
		if star < 0 || resume == len(text) {
			return false
		}
		resume++
		p, t = star+1, resume
	}
	return true
}

func inClass(class string, c byte) bool {
	negated := class[0] == '!' || class[0] == '^'
	if negated {
		class = class[1:]
	}
	for i := 0; i < len(class); i++ {
		low, high := class[i], class[i]
		if i+2 < len(class) && class[i+1] == '-' {
			high, i = class[i+2], i+2
		}
		if low <= c && c <= high {
			return !negated
		}
	}
	return negated
}

// wildcard matches as a rule reads: brackets may be a class or just brackets,
// and "ls *" also covers a bare "ls".
func wildcard(pattern, text string) bool {
	bare, open := strings.CutSuffix(pattern, " *")
	return open && bare == text && !strings.Contains(bare, "*") ||
		glob(pattern, text, false) || strings.Contains(pattern, "[") && glob(pattern, text, true)
}
