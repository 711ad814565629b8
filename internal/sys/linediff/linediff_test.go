package linediff

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"lathe/internal/sys/textfile"
)

// Taking back every hunk, in any order, must give the old bytes, however the file is stored.
func TestTakingBackEveryHunk(t *testing.T) {
	gbk, _ := textfile.LookupEncoding("gbk")
	forms := []struct {
		encoding textfile.Encoding
		store    func(string) (string, error)
	}{
		{store: func(s string) (string, error) { return s, nil }},
		{store: func(s string) (string, error) { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n"), nil }},
		{store: func(s string) (string, error) { return strings.ReplaceAll(s, "\n", "\r"), nil }},
		{store: func(s string) (string, error) { return strings.ReplaceAll(s, "上", "\xe9"), nil }},
		{store: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String},
		{gbk, simplifiedchinese.GBK.NewEncoder().String},
	}
	for seed := range uint64(600) {
		random, form := rand.New(rand.NewPCG(seed, 1)), forms[seed%6]
		version := func() []byte {
			var text string
			for range random.IntN(20) {
				text += fmt.Sprint("上", random.IntN(12), "\n")
			}
			stored, _ := form.store(text + "end"[:random.IntN(2)])
			return []byte(stored)
		}
		before, now := version(), version()
		for tries := 0; !bytes.Equal(before, now); tries++ {
			d, err := Of(before, now, form.encoding)
			if err != nil || len(d.Hunks) == 0 || tries > 40 {
				t.Fatalf("seed %d: %q is left of %q: %v", seed, now, before, err)
			}
			now = d.Without(d.Hunks[random.IntN(len(d.Hunks))])
		}
	}
}

func TestManyScatteredChangesStayApart(t *testing.T) {
	var before, after []string
	for i := range 3000 {
		before = append(before, fmt.Sprint(i))
		after = append(after, fmt.Sprint(i, "x"[:i%5/4]))
	}
	for i := range after {
		after[i] = strings.TrimSpace(after[i])
	}
	if hunks := Between(before, after); len(hunks) != 600 {
		t.Errorf("got %d hunks, want 600", len(hunks))
	}
}
