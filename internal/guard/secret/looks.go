package secret

import (
	"slices"
	"strings"
	"unicode"
)

// These judge a name or a value by its letters alone.

func among(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// wordsOf parts a name such as DB_PASSWORD or apiKey, in lower case.
func wordsOf(name string) []string {
	var spaced []rune
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		previous = r
		if unicode.IsLetter(r) {
			spaced = append(spaced, unicode.ToLower(r))
		}
	}
	return strings.Fields(string(spaced))
}

// namesSecret reports whether a name may be a credential's. It is for the files and variables that exist to hold them.
func namesSecret(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(words, "public") || among(words[len(words)-1], `url uri path file dir host port domain endpoint name
		user username email type mode provider method region ttl expiry expires in timeout length prefix header enabled algorithm issuer audience helper env sock`) {
		return false
	}
	if n := len(words); n > 1 && words[n-1] == "key" && among(words[n-2], "cache sort partition primary foreign routing storage range index project object config") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return among(word, "key pass pw pwd passwd passphrase passcode credential credentials auth authorization apikey salt pepper cookie pat signature") ||
			strings.HasSuffix(word, "password") || strings.HasSuffix(word, "secret") || strings.HasSuffix(word, "token")
	})
}

// ordinary reports whether a value is no secret, whatever it is called.
func ordinary(value string) bool {
	lower := strings.ToLower(value)
	return among(lower, `true false null none localhost 127.0.0.1 0.0.0.0 development production staging test testing default
		password secret token changeme example postgres mysql redis root admin user guest string required pass passwd`) ||
		strings.Trim(value, "x*.-") == "" || len(value) <= 5 && strings.Trim(value, "0123456789") == "" ||
		strings.HasPrefix(lower, "your") || strings.HasPrefix(value, "-----") || strings.Contains(value, maskOpen) ||
		strings.Contains(value, "${") || strings.HasPrefix(value, "$(") || value[0] == '<' && value[len(value)-1] == '>' ||
		value[0] == '$' && strings.Trim(lower, "$_abcdefghijklmnopqrstuvwxyz") == ""
}

// literal reports whether a value is one in itself, and not a sentence, a path, a version or a way to find one.
func literal(value string) bool {
	for i := range len(value) {
		if value[i] <= ' ' || value[i] > '~' {
			return false
		}
	}
	if strings.Trim(value, "0123456789.") == "" {
		return len(value) >= 6 && !strings.Contains(value, ".")
	}
	passwordLike := mixed(value) && noisy(value) && !strings.ContainsAny(value, "{([")
	refers := strings.IndexByte("{[(<%*&!@/.~^$:", value[0]) >= 0 && !passwordLike
	hashed := value[0] == '$' && strings.Count(value, "$") >= 3
	template := strings.Contains(value, "{{") || strings.Contains(value, "#{")
	return !refers && !hashed && !template && !ordinary(value) && !strings.Contains(value, "://")
}

// placeholder reports whether a value was made up to stand for a secret, as in a manual or a test.
func placeholder(value string) bool {
	lower := strings.ToLower(value)
	for _, sign := range [...]string{"example", "xxxx", "1234567", "abcdefg", "00000000", "aaaaaaaa", "password", "secret", "redacted", "dummy", "fake"} {
		if strings.Contains(lower, sign) {
			return true
		}
	}
	return among(lower, "pass passwd pwd test foobar bar baz")
}

// noisy reports whether a value changes between digits, cases and signs too often to be made of words.
func noisy(value string) bool {
	changes, previous := 0, byte(0)
	for i := range len(value) {
		class := classOf(value[i])
		startsWord := class == 'A' && i+2 < len(value) && classOf(value[i+1]) == 'a' && classOf(value[i+2]) == 'a'
		if class != previous && class != '_' && previous != '_' && previous != 0 && !startsWord && (previous != 'A' || class != 'a') {
			changes++
		}
		previous = class
	}
	return changes >= max(3, len(value)/8)
}

func classOf(c byte) byte {
	switch {
	case 'a' <= c && c <= 'z':
		return 'a'
	case 'A' <= c && c <= 'Z':
		return 'A'
	case '0' <= c && c <= '9':
		return '0'
	case c == '_' || c == '-' || c == '.' || c == '/':
		return '_'
	}
	return '#'
}

// strong reports whether a value is unlikely to turn up in text by chance, as a name, a path or a word might.
func strong(value string) bool {
	if strings.HasSuffix(strings.TrimRight(value, ";,"), "()") || strings.HasPrefix(value, "process.env") || strings.HasPrefix(value, "os.") {
		return false // code that fetches a credential
	}
	plain := !strings.ContainsAny(value, "_-./")
	return len(value) >= 6 && noisy(value) || len(value) >= 8 && (mixed(value) || strings.ContainsAny(value, "!@#$%^&*+=?")) || len(value) >= 16 && plain
}

func mixed(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.ContainsFunc(text, unicode.IsLetter)
}

// isTitle reports whether a value is one word with a capital, as a translation of "password" is.
func isTitle(value string) bool {
	return classOf(value[0]) == 'A' && strings.Trim(value[1:], "abcdefghijklmnopqrstuvwxyz:.") == ""
}

// random reports whether a word looks generated: an issuer's token, or a long unbroken run of letters and digits.
func random(word string) bool {
	if s := (scanner{text: word}); s.token(0, s.run(0, "")) > 0 {
		return true
	}
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(run) >= 20 && mixed(run) && strings.Count(word, "/") <= len(word)/12 {
			return true
		}
	}
	return false
}

// label makes a name fit to show inside a mask.
func label(name string) string {
	name = name[strings.LastIndexAny(name, " :/")+1:]
	name = strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)) {
			return r
		}
		return -1
	}, name)
	if len(name) > 64 || random(name) {
		return ""
	}
	return name
}
