package proc

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/sys/windows"
)

func isBatchFile(program string) bool {
	extension := strings.ToLower(filepath.Ext(program))
	return extension == ".cmd" || extension == ".bat"
}

// literalPercent is a percent sign, which nothing escapes on cmd's command line. An empty
// piece of the variable cd follows it, so that it cannot pair up with the next one.
const literalPercent = "%%cd:~,%"

// throughCmd has cmd.exe run a batch file, such as npx.cmd, with each argument as text.
func throughCmd(call invocation, args []string) (invocation, error) {
	words := []string{quoteForCmd(call.program)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return call, fmt.Errorf("%s is a batch file, and Windows cannot give one an argument with a line break", call.program)
		}
		words = append(words, quoteForCmd(arg))
	}
	system, err := windows.GetSystemDirectory()
	call.program = filepath.Join(system, "cmd.exe")
	// No AutoRun commands, no expansion of "!", and only the outer quotes are dropped.
	call.line = `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	return call, err
}

// quoteForCmd spells an argument for both cmd and the C runtime of the program that the batch file passes it to.
// A quote is doubled, because cmd knows no backslash and would take the rest for syntax.
func quoteForCmd(arg string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`+-./:@\_`, r)
	}
	if arg != "" && !strings.ContainsFunc(arg, needsQuotes) {
		return arg // a batch file may compare it with a bare word
	}
	var quoted strings.Builder
	backslashes := 0 // those before a quote count half
	for _, r := range arg {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString(literalPercent)
		default:
			quoted.WriteRune(r)
		}
		if r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return `"` + quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
