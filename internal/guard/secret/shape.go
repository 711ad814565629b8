package secret

import (
	"strings"
	"sync"
)

// span is a secret's place in a text.
type span struct {
	start, end int
	label      string
	// keyed marks a value that could as well be a word, and is a secret only beside its key.
	keyed bool
}

// scanner finds the secrets that their shape gives away, in one pass over the words of a text.
type scanner struct {
	text string
	// config says that the text is a configuration file, where any literal under a secret's key counts.
	config bool
	found  []span
}

var inWord = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-" {
		table[c] = true
	}
	return table
}()

// clues marks each run of three bytes that may be part of a word worth a look. Most text has none,
// and is passed at a table look-up a byte. A byte counts by its five low bits, which ignores case.
var clues = sync.OnceValue(func() *[1 << 15]bool {
	table := new([1 << 15]bool)
	mark := func(text string) { table[int(text[0]&31)<<10|int(text[1]&31)<<5|int(text[2]&31)] = true }
	for clue := range strings.FieldsSeq("pas pwd _pw ecr oke key uth hra ede alt :// --b bea sic") {
		mark(clue)
	}
	for _, option := range passwordOptions {
		mark(" -" + string(option.letter))
	}
	for _, kind := range issuers {
		for prefix := range strings.FieldsSeq(kind.prefixes) {
			mark(prefix)
		}
	}
	return table
})

// shapes gives the secrets in order. No two overlap.
func shapes(text string, config bool) []span {
	s := scanner{text: text, config: config}
	table, done, recent := clues(), 0, uint(0)
	for i := 0; i < len(text); i++ {
		recent = recent<<5 | uint(text[i]&31)
		if table[recent&(1<<15-1)] && i-2 >= done {
			done = s.around(i-2, done)
		}
	}
	return s.found
}

// around looks at the word that has a clue at i, and gives where to go on. All before done is dealt with.
func (s *scanner) around(i, done int) int {
	if strings.HasPrefix(s.text[i:], "://") {
		return max(i+1, s.address(i+len("://")))
	}
	if strings.HasPrefix(s.text[i:], " -") {
		return max(i+1, s.shortOption(i+1))
	}
	start, end := i, s.run(i, "")
	for start > done && inWord[s.text[start-1]] {
		start--
	}
	if start > 0 && start < i && s.text[start-1] == '\\' && strings.IndexByte("nrt", s.text[start]) >= 0 { // an escape is no part of a word
		start++
	}
	if end == i || end-start < 2 {
		return i + 1
	}
	return max(end, s.word(start, end))
}

// word looks at one word, and at what it introduces. It gives the end of what it found, or 0.
func (s *scanner) word(start, end int) int {
	word, next := s.text[start:end], byte(0)
	if end < len(s.text) {
		next = s.text[end]
	}
	if len(word) >= shortestToken || (next == '.' || next == '~') && len(word) <= 6 && s.run(end+1, ".")-end > shortestToken {
		if found := s.token(start, end); found > 0 {
			return found
		}
	}
	switch {
	case next == ' ' && strings.HasSuffix(word, "-----BEGIN"):
		return s.privateKey(end)
	case next == ' ' && (word == "Bearer" || word == "Basic"):
		return s.authorization(end + 1)
	case mayBeKey(word):
		return s.assignment(word, end)
	}
	return 0
}

func (s *scanner) add(start, end int, label string, keyed bool) int {
	s.found = append(s.found, span{start, end, label, keyed})
	return end
}

// run gives the end of the word characters and the others listed that start at i.
func (s *scanner) run(i int, others string) int {
	for i < len(s.text) && (inWord[s.text[i]] || strings.IndexByte(others, s.text[i]) >= 0) {
		i++
	}
	return i
}

// address finds the password in a URL, whose authority starts at i.
func (s *scanner) address(i int) int {
	end := s.run(i, ".:@%!$&*+=~^#")
	at := strings.LastIndexByte(s.text[i:end], '@')
	if at < 0 {
		return s.webhook(i, end)
	}
	user, password, _ := strings.Cut(s.text[i:i+at], ":")
	switch {
	case len(password) < 8 && !mixed(password) && password != "" && !s.isSetting(i): // manuals are full of these
	case len(password) >= minLength && literal(password) && !placeholder(password):
		return s.add(i+len(user)+1, i+at, "password", !strong(password))
	case len(user) >= 20 && noisy(user):
		return s.add(i, i+len(user), "token", false)
	}
	return 0
}

// isSetting reports whether the address whose authority starts at i is in configuration, or is a variable's value.
func (s *scanner) isSetting(i int) bool {
	before := strings.TrimRight(s.text[max(0, i-80):i-len("://")], "abcdefghijklmnopqrstuvwxyz0123456789+:")
	name, assigned := strings.CutSuffix(before, "=")
	return s.config || assigned && name != "" && classOf(name[len(name)-1]) == 'A'
}

// webhook finds the last part of an address that is itself the right to post.
func (s *scanner) webhook(start, hostEnd int) int {
	end := s.run(hostEnd, "/")
	path := s.text[hostEnd:end]
	if s.text[start:hostEnd] != "hooks.slack.com" && !strings.HasPrefix(path, "/api/webhooks/") {
		return 0
	}
	if last := path[strings.LastIndexByte(path, '/')+1:]; len(last) >= 20 && noisy(last) {
		return s.add(end-len(last), end, "webhook", false)
	}
	return 0
}

func (s *scanner) authorization(start int) int {
	end := s.run(start, "+/=.~")
	if value := s.text[start:end]; len(value) >= 20 && noisy(value) {
		return s.add(start, end, "authorization", false)
	}
	return 0
}

// privateKey masks each line of a PEM key's body by itself, so that line numbers and quoting stay as they are.
func (s *scanner) privateKey(i int) int {
	kind, _, closed := strings.Cut(s.text[i:min(i+60, len(s.text))], "-----")
	if !closed || !strings.Contains(kind, "PRIVATE KEY") {
		return 0
	}
	const longestGap = 400 // between two lines: headers, or a search result's file name
	i += len(kind) + len("-----")
	done, begun := 0, false
	for last := i; i < len(s.text) && i-last < longestGap && !strings.HasPrefix(s.text[i:], "-----END"); {
		end := i
		for end < len(s.text) && isBase64(s.text[end]) {
			end++
		}
		switch line := s.text[i:end]; {
		case len(line) >= 40 && !strings.HasPrefix(s.text[end:], "."), begun && len(line) >= minLength && s.closesKey(end):
			done = s.add(i, end, "private-key", false)
			last = end
			begun = true
		case line == "" && s.text[i] == '\\':
			end += 2
		}
		i = max(end, i+1)
	}
	return done
}

// closesKey reports whether a line ends at i, and the next one ends the key.
func (s *scanner) closesKey(i int) bool {
	rest := strings.TrimLeft(s.text[i:min(i+200, len(s.text))], "\"',+ \r")
	if rest == "" || strings.HasPrefix(rest, "-----END") {
		return true
	}
	if rest[0] != '\n' && rest[0] != '\\' {
		return false
	}
	before, _, found := strings.Cut(rest[1:], "-----END")
	return found && strings.Count(before, "\n") <= strings.Count(rest[:1], `\`)
}

func isBase64(c byte) bool {
	return inWord[c] && c != '-' && c != '_' || c == '+' || c == '/' || c == '='
}
