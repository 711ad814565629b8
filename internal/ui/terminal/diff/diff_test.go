package diff

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/text"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func TestLineNumbersAreTheFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []string
		for i, fate := range rapid.SliceOfN(rapid.SampledFrom([]rune("=======+-")), 20, 80).Draw(t, "fates") {
			if fate != '+' {
				before = append(before, fmt.Sprintln(i))
			}
			if fate != '-' {
				after = append(after, fmt.Sprintln(i))
			}
		}
		for _, l := range Of(protocol.Change{Old: strings.Join(before, ""), New: strings.Join(after, "")}).lines {
			if side := map[byte][]string{'-': before, '+': after, ' ': after}[l.Sign]; side != nil && side[l.Number-1] != l.Text+"\n" {
				t.Fatalf("%c%s is not line %d", l.Sign, l.Text, l.Number)
			}
		}
	})
}

func TestChangesToLineEndsShow(t *testing.T) {
	for change, want := range map[protocol.Change]string{
		{Old: "a\r\n", New: "b\r\n"}: "1 - a|1 + b",
		{Old: "a\r\n", New: "a\n"}:   "1 - a␍|1 + a",
		{Old: "a\n", New: "a"}:       "1 - a|1 + a|(no newline at the end)",
		{New: "a"}:                   "1 + a",
	} {
		rows, _ := Of(change).Rows(40, 10)
		var got []string
		for _, row := range rows {
			got = append(got, strings.TrimSpace(row.String()))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChangedWordsAreMarked(t *testing.T) {
	marks := strings.NewReplacer("\x1b[m\x1b[4m", "", "\x1b[4m", "«", "\x1b[m", "»")
	for change, want := range map[protocol.Change]string{
		{Old: "\tsum += price\n", New: "\tsum += price * count\n"}: "    sum += price|    sum += price« * count»",
		{Old: "call(one, 二三)\n", New: "new line\ncall(two, 二四)\n"}: "call(«one», 二«三»)|new line|call(«two», 二«四»)",
		{Old: "nothing alike\n", New: "quite different\n"}:         "nothing alike|quite different",
	} {
		var got []string
		for _, l := range Of(change).Styled(10) {
			got = append(got, marks.Replace(text.Colourless.Paint(l.code, false)))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
