package text

import (
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// linked makes a part of the line a link. The address must be printable ASCII.
func (l Line) linked(from, to int, address string) Line {
	return l.Restyle(from, to, func(part Line) Line {
		for i := range part {
			part[i].link = address
		}
		return part
	})
}

// LinkAddresses makes each web address a link to itself, so a link never leads elsewhere than it says.
func (l Line) LinkAddresses() Line {
	s := l.String()
	if !strings.Contains(s, "://") {
		return l
	}
	for _, found := range webAddress().FindAllStringIndex(s, -1) {
		from := found[0]
		address := strings.TrimRight(s[from:found[1]], ".,;:!?")
		l = l.linked(from, from+len(address), address)
	}
	return l
}

// webAddress takes brackets only in pairs, since a lone one is the sentence's.
var webAddress = sync.OnceValue(func() *regexp.Regexp {
	const plain = `[^[:^graph:]<>"'()[\]` + "`]"
	return regexp.MustCompile(`\bhttps?://(?:` + plain + `|\(` + plain + `*\)|\[` + plain + `*\])+`)
})

// LinkFiles makes a link of each word that names a file under root.
func (l Line) LinkFiles(root string) Line {
	inPath := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == os.PathSeparator || strings.ContainsRune("/._-+@", r)
	}
	line := l.String()
	drive := filepath.Volume(root)
	for from, word := range runs(line, inPath) {
		word = strings.TrimRight(word, ".")
		if strings.HasSuffix(line[:from], drive) { // whose colon ended the word before
			from, word = from-len(drive), drive+word
		}
		rel := strings.TrimPrefix(filepath.ToSlash(word), root+"/")
		if !strings.ContainsAny(word, `/\.`) || !filepath.IsLocal(rel) {
			continue
		}
		path := filepath.Join(root, rel)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			address := paths.URL(path)
			if !filepath.OnWindows { // where a host would make it a share
				address.Host, _ = os.Hostname() // over ssh, it tells the terminal that the file is not its own
			}
			l = l.linked(from, from+len(word), address.String())
		}
	}
	return l
}

// runs yields each longest run of the characters that belong, with its offset.
func runs(s string, belongs func(rune) bool) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		at := 0
		for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return !belongs(r) }) {
			at += strings.Index(s[at:], run)
			if !yield(at, run) {
				return
			}
			at += len(run)
		}
	}
}
