package secret

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/sys/filepath"
)

// extract finds the credentials in a file's text. The more the file's name says, the less a value need say.
func extract(path, text string) []credential {
	var found []credential
	kind := Classify(path)
	name := filepath.Base(path)
	word := strings.TrimSpace(text)
	switch {
	case kind == Always || kind == Example:
		found = everyValue(path, text)
	case (kind == Maybe || name == "settings.json") && len(text) <= maxKeyFile && !strings.HasPrefix(word, "-----"):
		// The name may as well be that of translations, whose values are words and sentences.
		found = slices.DeleteFunc(everyValue(path, text), func(c credential) bool {
			return c.keyed && IsConfig(path) || !literal(c.text) && !strings.Contains(c.text, "://")
		})
	case filepath.Ext(path) == "" && namesSecret(name) && len(word) >= 12 && len(word) < 200 && literal(word) && strong(word): // a token in a file of its own
		found = append(found, credential{text: word, label: label(name)})
	}
	seen := map[string]bool{}
	for _, c := range found {
		seen[c.text] = true
	}
	for _, s := range shapes(text, IsConfig(path)) {
		if value := text[s.start:s.end]; !seen[value] {
			found = append(found, credential{value, s.label, s.keyed})
		}
	}
	return found
}

// tellApart gives a mark of their own to different values with one label, so that an edit can keep each in its place.
func tellApart(path string, found []credential) []credential {
	first, shared := map[string]string{}, map[string]bool{}
	for _, c := range found {
		first[c.label] = cmp.Or(first[c.label], c.text)
		shared[c.label] = shared[c.label] || first[c.label] != c.text
	}
	holders := map[string]string{}
	for i, c := range found {
		if !shared[c.label] {
			continue
		}
		sum := sha256.Sum256([]byte(path + c.text))
		for size := 2; ; size++ { // a mark is short unless another value has it
			label := fmt.Sprintf("%s#%x", c.label, sum[:size])
			if holder, taken := holders[label]; !taken || holder == c.text {
				holders[label], found[i].label = c.text, label
				break
			}
		}
	}
	return found
}

// everyValue reads a file that exists to hold credentials.
func everyValue(path, text string) []credential {
	e := extractor{label: label(filepath.Base(path)), plain: map[string]bool{}}
	var tree any
	if strings.HasPrefix(strings.TrimSpace(text), "{") && json.Unmarshal([]byte(text), &tree) == nil {
		e.tree("", tree)
		return e.found
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		e.line(strings.TrimSpace(line))
	}
	// A development password is often just the project's or the user's name.
	for i, c := range e.found {
		e.found[i].keyed = c.keyed || e.plain[c.text] && !mixed(c.text)
	}
	return e.found
}

type extractor struct {
	label string
	found []credential
	// plain holds the values of names that promise no credential.
	plain map[string]bool
}

func (e *extractor) add(key, text string, keyed bool) {
	key = label(key)
	if key == "" {
		key = e.label
	}
	if len(text) >= minLength && !ordinary(text) {
		e.found = append(e.found, credential{text, key, keyed})
	}
}

func (e *extractor) tree(key string, node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			e.tree(key, child)
		}
	case []any:
		for _, child := range node {
			e.tree(key, child)
		}
	case string:
		e.pair(key, node)
	}
}

func (e *extractor) line(line string) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "#; \t"), "export ")
	words := strings.Fields(line)
	if at := slices.Index(words, "password"); at >= 0 && at+1 < len(words) && (at == 0 || slices.Contains(words, "login")) && len(words[at+1]) > 1 {
		e.pair("password", words[at+1]) // .netrc
	}
	if fields := strings.Split(line, ":"); len(fields) == 5 && e.label == ".pgpass" {
		e.add("", fields[4], !strong(fields[4]))
	}
	at := strings.IndexByte(line, '=')
	if colon := strings.Index(line, ": "); at < 0 || colon >= 0 && colon < at {
		at = colon
	}
	if at > 0 && strings.Trim(line[at:], "=") != "" && len(strings.Fields(line[:at])) <= 3 && !strings.Contains(line[:at], "://") {
		e.pair(strings.Trim(line[:at], ` "'-`), unquote(strings.TrimSpace(line[at+1:])))
		return
	}
	// A line of one word is how a token, or a key's body, is kept in a file.
	if len(words) == 1 && len(line) >= 12 && !strings.ContainsAny(line, `(){}[]<>,;.`) && (mixed(line) || namesSecret(line) && !strings.HasSuffix(line, ":")) {
		e.add("", strings.Trim(line, `"'`), false)
	}
	e.words("", line)
}

func (e *extractor) pair(key, value string) {
	address := strings.Contains(value, "://")
	if lower := strings.ToLower(key); address && (strings.Contains(lower, "webhook") || strings.Contains(lower, "dsn")) && !strings.Contains(value, "localhost") {
		e.add(key, value, false)
	} else if namesSecret(key) && !address && !strings.Contains(value, "\n") {
		e.add(key, value, !strong(value))
		if scheme, token, ok := strings.Cut(value, " "); ok && (scheme == "Bearer" || scheme == "Basic") {
			e.add(key, token, !strong(token))
		}
	} else {
		e.plain[value] = true
	}
	e.words(key, value)
}

// words finds what is a credential whatever its name: a password in an address,
// and anything too random to be a word.
func (e *extractor) words(key, text string) {
	text = strings.ReplaceAll(text, `\n`, " ")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',;<>`, r) }) {
		scheme, rest, address := strings.Cut(word, "://")
		if !address {
			if name, value, ok := strings.Cut(word, "="); ok && namesSecret(name) && strong(value) {
				e.add(name, value, false)
			} else if random(word) && !strings.HasPrefix(word, "./") {
				e.add(key, word, false)
			}
			continue
		}
		if at := strings.LastIndexByte(rest, '@'); at > 0 {
			user, password, _ := strings.Cut(rest[:at], ":")
			switch {
			case strong(password):
				e.add(key, password, false)
				if plain, err := url.PathUnescape(password); err == nil && plain != password {
					e.add(key, plain, false)
				}
			case password != "" && !ordinary(password):
				e.add(key, scheme+"://"+rest[:at], false)
			case random(user):
				e.add(key, user, false)
			}
		}
		if _, query, ok := strings.Cut(rest, "?"); ok {
			e.words(key, strings.ReplaceAll(query, "&", " "))
		}
	}
}

// unquote strips a value's quotes, or else the comment after it.
func unquote(value string) string {
	if value != "" && strings.ContainsAny(value[:1], "\"'`") {
		inner := value[1:]
		for i := 0; i < len(inner); i++ {
			if inner[i] == '\\' && value[0] == '"' {
				i++
			} else if inner[i] == value[0] {
				return inner[:i]
			}
		}
		return inner
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}
