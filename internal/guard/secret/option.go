package secret

import (
	"path"
	"slices"
	"strings"
)

// passwordOption is a short option that takes a password. A long one says so by its name, as any key does.
type passwordOption struct {
	letter byte
	// programs are the starts of the names of those that have it.
	programs string
	// attached says that the password follows with no space, and afterUser that it follows a name and a colon.
	attached, afterUser bool
}

var passwordOptions = [...]passwordOption{
	{letter: 'p', programs: "mysql mariadb", attached: true},
	{letter: 'p', programs: "sshpass mongo login"},
	{letter: 'P', programs: "sqlcmd bcp mosquitto_"}, //nolint:misspell // The programs are spelled so.
	{letter: 'a', programs: "redis-cli valkey-cli"},
	{letter: 'w', programs: "ldap"},
	{letter: 'u', programs: "curl", afterUser: true},
}

// shortOption finds a password after the option whose dash is at i.
func (s *scanner) shortOption(i int) int {
	for _, option := range passwordOptions {
		if s.text[i+1] != option.letter || !runsAny(commandBefore(s.text, i), option.programs) {
			continue
		}
		start := i + len("-p")
		if !option.attached && strings.HasPrefix(s.text[start:], " ") {
			start++
		}
		start, value := wordAt(s.text, start)
		if option.afterUser {
			user, password, _ := strings.Cut(value, ":")
			start, value = start+len(user)+1, password
		}
		if len(value) >= minLength && literal(value) && !placeholder(value) {
			return s.add(start, start+len(value), "password", !strong(value))
		}
	}
	return 0
}

// commandBefore gives the words of a shell command up to i, across continued lines.
func commandBefore(text string, i int) []string {
	const longestCommand = 400
	before := text[max(0, i-longestCommand):i]
	before = strings.ReplaceAll(strings.ReplaceAll(before, "\\\r\n", " "), "\\\n", " ")
	return strings.Fields(before[strings.LastIndexAny(before, "\n|;&(`")+1:])
}

func runsAny(words []string, programs string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		name := path.Base(strings.Trim(word, `"'`))
		return slices.ContainsFunc(strings.Fields(programs), func(program string) bool { return strings.HasPrefix(name, program) })
	})
}

// wordAt gives the shell word at i, without its quotes, and where that starts.
func wordAt(text string, i int) (start int, word string) {
	rest := text[i:min(i+longestValue, len(text))]
	ends := " \t\r\n\"'`;|&)\\"
	if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		i, rest, ends = i+1, rest[1:], rest[:1]+"\n"
	}
	if end := strings.IndexAny(rest, ends); end >= 0 {
		rest = rest[:end]
	}
	return i, rest
}
