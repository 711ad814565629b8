package proc

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

var getOEMCP = kernel32.NewProc("GetOEMCP")

// codePages are those that a new console can have.
var codePages = map[uintptr]encoding.Encoding{
	437: charmap.CodePage437, 850: charmap.CodePage850, 852: charmap.CodePage852, 855: charmap.CodePage855,
	862: charmap.CodePage862, 866: charmap.CodePage866, 874: charmap.Windows874, 1258: charmap.Windows1258,
	932: japanese.ShiftJIS, 936: simplifiedchinese.GBK, 949: korean.EUCKR, 950: traditionalchinese.Big5,
}

// Decode gives a program's output as UTF-8 with plain newlines. Some programs write UTF-8 and others the
// console's code page, into one pipe. So a line that is not UTF-8 is taken to be in the code page.
func Decode(output string) string {
	page, _, _ := getOEMCP.Call()
	return decode(output, codePages[page])
}

func decode(output string, page encoding.Encoding) string {
	output = strings.ReplaceAll(output, "\r\n", "\n")
	if page == nil || utf8.ValidString(output) {
		return output
	}
	var text strings.Builder
	for line := range strings.Lines(output) {
		if !utf8.ValidString(line) && !isCutUTF8(line) {
			line, _ = page.NewDecoder().String(line) // it replaces what it does not know
		}
		text.WriteString(line)
	}
	return text.String()
}

// isCutUTF8 reports whether a line has shown itself to be UTF-8, and then stops inside a character, as output in progress may.
func isCutUTF8(line string) bool {
	for end := len(line) - 1; end > max(len(line)-utf8.UTFMax, 0); end-- {
		if whole := line[:end]; !utf8.FullRuneInString(line[end:]) && utf8.ValidString(whole) {
			return utf8.RuneCountInString(whole) < len(whole)
		}
	}
	return false
}
