package secret

import (
	"slices"
	"strings"
)

// mayBeKey is a quick test of a word's ending, which spares most words promise.
func mayBeKey(word string) bool {
	n := len(word)
	switch uint16(word[n-2]|0x20)<<8 | uint16(word[n-1]|0x20) {
	case 'r'<<8 | 'd', 'w'<<8 | 'd', 's'<<8 | 's', 'p'<<8 | 'w', 'e'<<8 | 't', 'e'<<8 | 'n', 'e'<<8 | 'y', 't'<<8 | 'h', 's'<<8 | 'e', 'l'<<8 | 's', 'l'<<8 | 't':
		for _, ending := range [...]string{"password", "passwd", "pwd", "pass", "_pw", "secret", "token", "key", "auth", "phrase", "key_base", "credentials", "salt"} {
			if len(ending) <= n && word[n-1]|0x20 == ending[len(ending)-1] && strings.EqualFold(word[n-len(ending):], ending) {
				return true
			}
		}
	}
	return false
}

// promise is what a key says of its value.
type promise int

const (
	nothing   promise = iota
	generated         // a token, which a program made
	chosen            // a password, which may be any word
)

func promiseOf(key string) promise {
	words := wordsOf(key)
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	switch {
	case slices.Contains(words, "public"), among(before, "publishable page next continuation client idempotency sync with") && last != "secret":
		return nothing
	case strings.HasSuffix(last, "password"), among(last, "passwd pwd passphrase secret requirepass"), among(last, "pass pw") && (before != "" || key == last):
		if key == "PWD" || key == "OLDPWD" {
			return nothing
		}
		return chosen
	case last == "key" && among(before, "api secret access private app auth master account signing encryption license service admin session shared write jwt subscription"),
		strings.HasSuffix(last, "token"), strings.HasSuffix(last, "secret"), among(last, "apikey secretkey accesskey privatekey auth base credentials salt"):
		return generated
	}
	return nothing
}

// pair is a key's value, with what the syntax around it says.
type pair struct {
	key, value string
	start      int
	// quoted says that it is a string literal, and tight that there is only "=" before it.
	quoted, tight bool
	// last says that nothing follows on its line but a comment.
	last bool
	// beforeCommand says that it starts a shell command, as in NAME=value program.
	beforeCommand bool
}

// assignment finds the value of a key that ends at i.
func (s *scanner) assignment(key string, i int) int {
	p, found := s.valueAfter(key, i)
	p.beforeCommand = found && p.tight && !p.last && s.startsCommand(i-len(key), p.start+len(p.value))
	if !found || len(p.value) < minLength || !literal(p.value) || placeholder(p.value) && !p.isSetting(s.config) {
		return 0
	}
	kind := promiseOf(key)
	if kind == nothing || !p.isSecret(kind, s.config) {
		return 0
	}
	if end := s.token(p.start, s.run(p.start, "")); end > 0 {
		return end
	}
	return s.add(p.start, p.start+len(p.value), label(key), !strong(p.value))
}

// startsCommand reports whether the text from start to end has no sentence before it, and a program's name after it.
func (s *scanner) startsCommand(start, end int) bool {
	after, spaced := strings.CutPrefix(strings.TrimLeft(s.text[end:], `"'`), " ")
	isWord := func(word string) bool { return classOf(word[0]) != '0' && !among(word, "$ env sudo RUN") }
	return spaced && after != "" && inWord[after[0]] && !slices.ContainsFunc(commandBefore(s.text, start), isWord)
}

// isSetting reports whether the syntax is surely that of configuration, and not of code.
func (p pair) isSetting(config bool) bool {
	if strings.HasPrefix(p.key, "--") && !p.tight { // a manual may have any word after an option
		return strong(p.value)
	}
	variable := p.tight && (p.last || p.beforeCommand) && p.key == strings.ToUpper(p.key)
	return config || variable
}

func (p pair) isSecret(kind promise, config bool) bool {
	value := p.value
	switch {
	case kind == generated && strings.ContainsAny(value, "|{}()[]$\\") && !config && len(value) < 40:
		return false
	case noisy(value) && (p.quoted || config || !strings.ContainsAny(value, "([") && strings.Count(value, ".") != 1):
		return len(value) >= 16 || kind == chosen && len(value) >= 10 || p.isSetting(config)
	case !p.isSetting(config):
		return kind == chosen && !p.quoted && p.last && len(value) >= 8 && mixed(value) && !strings.ContainsAny(value, ".([") && !namesSecret(value)
	case kind == chosen:
		return !isTitle(value) && value != strings.ToUpper(p.key) && !strings.EqualFold(value, p.key) && (p.quoted || !strings.ContainsAny(value, "("))
	}
	return len(value) >= 8 && mixed(value) && !strings.Contains(value, "/")
}

// valueAfter reads what is assigned, as in k=v, "k": "v", <k>v</k>, ('k', 'v') and name: k, value: v.
func (s *scanner) valueAfter(key string, i int) (p pair, found bool) {
	skip := func(i int, chars string) int {
		for i < len(s.text) && strings.IndexByte(chars, s.text[i]) >= 0 {
			i++
		}
		return i
	}
	closed := skip(i, `\"']`)
	if field := skip(closed, " \t\r\n,0123456789\"'-+"); field-i < 40 && strings.HasPrefix(s.text[field:], "value") {
		closed = skip(field+len("value"), `"'`)
	}
	sign := skip(closed, " \t")
	if sign == len(s.text) {
		return p, false
	}
	start := sign + 1
	switch rest := s.text[sign:]; {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return p, false
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="):
		start++
	case rest[0] == '=', rest[0] == ':', rest[0] == '>' && sign == i:
	case rest[0] == ',' && closed > i && key == strings.ToUpper(key):
	case sign > closed && closed == i && s.isDirective(key, i, rest[0]):
		start = sign
	default:
		return p, false
	}
	p = pair{key: key, tight: s.text[sign] == '=' && sign == i}
	p.start = skip(start, " \t")
	if block := skip(p.start, "|>+-"); s.config && block > p.start && endsLine(s.text[block:]) {
		p.start = skip(block, " \t\r\n")
	}
	p.tight = p.tight && p.start == start
	if quote := skip(p.start, `\`); quote < len(s.text) && strings.IndexByte("\"'`", s.text[quote]) >= 0 {
		return s.quotedValue(p, quote)
	}
	return s.bareValue(p), s.text[sign] != ','
}

// isDirective reports whether a space alone assigns to a key that ends at i: --key v, requirepass v, ENV KEY v, PASSWORD 'v'.
func (s *scanner) isDirective(key string, i int, next byte) bool {
	before := s.text[:i-len(key)]
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	return strings.HasPrefix(key, "--") || s.config && (startsLine && key == strings.ToLower(key) || strings.HasSuffix(before, "ENV ")) || key == "PASSWORD" && next == '\''
}

// longestValue bounds the search for a value's end.
const longestValue = 4096

func (s *scanner) quotedValue(p pair, quote int) (pair, bool) {
	p.start, p.quoted = quote+1, true
	rest := s.text[p.start:min(p.start+longestValue, len(s.text))]
	end := strings.IndexByte(rest, s.text[quote])
	if end < 0 {
		return p, false
	}
	p.value = strings.TrimSuffix(rest[:end], `\`)
	p.last = endsLine(rest[end+1:])
	return p, true
}

func (s *scanner) bareValue(p pair) pair {
	rest := s.text[p.start:min(p.start+longestValue, len(s.text))]
	stops := " \t\r\n\"'`<\\,;)&"
	if line, _, _ := strings.Cut(rest, "\n"); (s.config || p.tight && p.key == strings.ToUpper(p.key)) && !strings.ContainsAny(line, "=<\"") {
		stops = " \t\r\n'" // a password may hold any sign
	}
	end := strings.IndexAny(rest, stops)
	if end < 0 {
		end = len(rest)
	}
	p.value = strings.TrimRight(rest[:end], ",;)")
	p.last = endsLine(rest[len(p.value):])
	if !p.last && s.config && strings.IndexByte(" )", rest[len(p.value)]) >= 0 && !strong(p.value) {
		p.value = "" // a word in a sentence
	}
	return p
}

func endsLine(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest == "" || strings.IndexByte("\r\n#", rest[0]) >= 0
}
