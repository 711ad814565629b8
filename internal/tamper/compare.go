package tamper

import (
	"cmp"
	"slices"
	"strings"
)

// objection names a line of the old text that has not survived, or a line of the new that was added.
type objection struct {
	line  int
	added bool
}

// These match tokens that are joined by spaces.
var (
	// suite is the head of a block that holds tests, rather than being one.
	suite = pattern(`^(\w+ )*(class|mod|object|namespace|module) |^(\w+ \. )?(describe|context|suite)\b`)
	// newTest is a test that is declared by a call.
	newTest   = pattern(`^(\w+ \. )?(it|test|describe|context|suite|specify)( \. \w+)* (\(|"")|^(TEST|TEST_F|TEST_CASE) \(`)
	assertion = pattern(`^(self \. |Assert\w* \. )?(assert\w* [^=]|expect \(|require \.)|^t \. Run \(`)
	// table is the start of a list of cases.
	table = pattern(`(?i)\b(parametrize|each|\w*cases|\w*tests|table|range)\b`)
	// hook is the name of something that a runner calls or reads by itself.
	hook          = pattern(`^(TestMain|init|run|pytestmark|load_tests)$|^(?i:set_?up|tear_?down)|^(pytest_|collect_ignore|__)`)
	hookAttribute = pattern(`\b(autouse|Before\w*|After\w*|\w*Rule|RegisterExtension|ctor)\b`)
	// runEnder leaves other tests out, wherever it stands.
	runEnder  = pattern(`\. only [(.]|\b(fit|fdescribe) \( ""|\b(os|sys|pytest|process|System|syscall) (\.|: :) (_?exit|Exit) \(`)
	skipper   = pattern(`(?i)skip|xfail|assume`)
	statement = pattern(`^(if|else|elif|for|while|with|try|return|raise|throw|del|delete|await|new|global|yield|assert|match|switch|do|typeof|not)\b`)
)

func isHook(name string) bool { return hook().MatchString(name) }

func (b *block) endsTheRun() bool { return runEnder().MatchString(joined(b.tokens)) }

// compare requires all of a block to survive in order, and whatever is new in it to be harmless.
func compare(old, current *block) *objection {
	if slices.Equal(old.code(), current.code()) {
		return nil
	}
	if old.own || current.own {
		return &objection{line: old.line()}
	}
	waiting := slices.DeleteFunc(slices.Clone(old.parts), (*block).imports)
	// changed is why the first of those has not been found, and added is the first new part that may do harm.
	var changed, added *objection
	for i, part := range current.parts {
		if part.imports() {
			continue
		}
		if len(waiting) > 0 && waiting[0].resembles(part) {
			differs := compare(waiting[0], part)
			if differs == nil {
				waiting, changed = waiting[1:], nil
				continue
			}
			changed = cmp.Or(changed, differs)
		}
		inList := part.last() == "," || i > 0 && current.parts[i-1].last() == ","
		if added == nil && !old.admits(part, inList) {
			added = &objection{line: part.line(), added: true}
		}
	}
	if len(waiting) > 0 {
		return cmp.Or(changed, &objection{line: waiting[0].line()})
	}
	return cmp.Or(added, compareImports(old, current))
}

// resembles is a quick test of whether one block may be a later state of another.
func (b *block) resembles(other *block) bool {
	return slices.Equal(texts(b.head), texts(other.head)) || slices.Equal(b.code(), other.code())
}

// admits reports whether a new part leaves all that was in the block as it was.
func (b *block) admits(part *block, inList bool) bool {
	if part.own || part.head == nil || balance(part.tokens) != 0 || part.endsTheRun() || part.dangles() || part.isSeveral() {
		return false
	}
	code := joined(part.tokens[len(part.attributes):])
	if b.head != nil && !suite().MatchString(joined(b.head)) {
		isRow := inList && nesting(part.tokens[0]) > 0 && (b.inTable || table().MatchString(joined(b.parts[0].tokens)+" "+joined(b.attributes)))
		return (isRow || assertion().MatchString(code)) && !skipper().MatchString(code)
	}
	if newTest().MatchString(code) {
		return true
	}
	name, isValue := part.declares()
	switch {
	case name == "" || isHook(name) || hookAttribute().MatchString(joined(part.attributes)):
		return false
	case isValue && skipper().MatchString(code): // it is worked out as the file loads
		return false
	default:
		isMethod := strings.HasPrefix(code, "func (") || strings.HasPrefix(code, "impl ")
		return isMethod || name == "_" || !slices.Contains(texts(b.tokens), name) // a name that is in use would get a new meaning
	}
}

// dangles reports whether a block ends in an operator, and so takes the next one for its operand.
func (b *block) dangles() bool {
	return isOneOf(b.last(), `&|?:=>+-*/\.!`)
}

// isSeveral reports whether a second statement follows the first on its line.
func (b *block) isSeveral() bool {
	depth := 0
	for _, t := range b.tokens[:len(b.tokens)-1] {
		depth += nesting(t)
		if depth == 0 && t.text == ";" {
			return true
		}
	}
	return false
}

// declares gives the name that a block defines, if it is a definition.
func (b *block) declares() (name string, isValue bool) {
	head := b.head
	if len(head) > 2 && head[0].text == "func" && head[1].text == "(" { // Go's receiver
		head = slices.Concat(head[:1], head[min(closing(head, 1)+1, len(head)):])
	}
	if len(head) == 0 || statement().MatchString(head[0].text) {
		return "", false
	}
	end := slices.IndexFunc(head, func(t token) bool { return isOneOf(t.text, "(={:;") })
	if end < 0 {
		end = len(head)
	}
	isValue = end < len(head) && (head[end].text == "=" || head[end].text == ":" && head[0].text != "class")
	if keyword := slices.IndexFunc(head[:end], isDeclaring); keyword >= 0 && keyword+1 < end {
		return head[keyword+1].text, isValue
	}
	// Without a keyword, the name comes after a type, or stands alone before its value.
	if end == 0 || !isWord(head[end-1].text) || end == 1 && !isValue || end > 1 && head[end-2].text == "." {
		return "", false
	}
	return head[end-1].text, isValue
}

func isDeclaring(t token) bool {
	return slices.Contains([]string{"func", "fn", "def", "function", "class", "type", "struct", "var", "let", "const", "mod"}, t.text)
}
