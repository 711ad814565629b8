package editor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

// typeInVim starts in normal mode at the top, and gives the text with the caret in it. ESC leaves insert mode.
func typeInVim(start string, commands ...string) string {
	e, v := Editor{state: state{text: start}}, Vim{Normal: true}
	for _, command := range commands {
		for _, key := range command {
			switch {
			case key == '\x1b' && !v.Normal:
				v.LeaveInsert(&e)
			case key == '\x1b':
			case v.Normal:
				v.Type(&e, string(key))
			default:
				e.Type(string(key))
			}
		}
	}
	return e.Before() + "‸" + e.text[e.caret:]
}

func TestVim(t *testing.T) {
	for _, c := range [][3]string{
		{"one two three", "cwx y\x1bw.", "x y x ‸y three"},
		{"one two", "wcwx y\x1bu", "one ‸two"},
		{"a b c d", "dw2.", "‸d"},
		{"a b c d", "dwdw2u", "‸a b c d"},
		{"👨‍👩‍👧e\u0301x", "xp", "e\u0301‸👨‍👩‍👧x"},
		{"a\nb", ">jj<<", "  a\n‸b"},
	} {
		if got := typeInVim(c[0], c[1]); got != c[2] {
			t.Errorf("%q on %q gave %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

// Random commands must leave the text and the cursor as the real vim does.
func TestVimAgainstVim(t *testing.T) {
	if _, err := exec.LookPath("vim"); err != nil {
		t.Skip("this test needs vim")
	}
	const start = "call(one, two) or \"a b\" é.x\n  next [line] here\nlast_word, (and) more!"
	motions := strings.Fields("h l w W b B e E 0 ^ $ gg G fe Fe te Te % 2w 3l 2b 2e 2h")
	objects := strings.Fields(`iw aw iW aW i( a( i[ i" a"`)
	others := strings.Fields("x X D 2x ~ rz J dd yyp yyP xp ywP dj dk 2dd iZ\x1b aZ\x1b IZ\x1b AZ\x1b oZ\x1b OZ\x1b sZ\x1b SZ\x1b CZ\x1b cwZ\x1b ciwZ\x1b fe; Fe, te;")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var cases [][]string
	script := "set encoding=utf-8 startofline nojoinspaces\nlet results = []\n"
	for range 1000 {
		commands := []string{pick([]string{"0", "2G", "G"}), fmt.Sprint(1+random.IntN(27), "l"), pick([]string{pick(motions), "d" + pick(motions), "d" + pick(objects), pick(others)})}
		script += "%delete _\ncall setline(1, split(" + strconv.Quote(start) + ", \"\\n\"))\ncall cursor(1, 1)\n"
		for _, command := range commands {
			script += "silent! execute " + strconv.Quote("normal! "+command) + "\n"
		}
		script += `call setline('.', strpart(getline('.'), 0, col('.')-1) . '‸' . strpart(getline('.'), col('.')-1))` + "\ncall add(results, join(getline(1, '$'), '|'))\n"
		cases = append(cases, commands)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "script"), []byte(script+"call writefile(results, 'results')\nquit!\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	vim := exec.Command("vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "-es", "-S", "script")
	vim.Dir, vim.Env = dir, []string{"LANG=C.UTF-8", "HOME=" + dir}
	out, _ := vim.CombinedOutput()
	results, err := os.ReadFile(filepath.Join(dir, "results"))
	if err != nil {
		t.Fatal(err, string(out))
	}
	failures := 0
	for i, want := range strings.Split(string(results), "\n")[:len(cases)] {
		if got := strings.ReplaceAll(typeInVim(start, cases[i]...), "\n", "|"); got != want {
			failures++
			if failures < 15 {
				t.Errorf("%q:\n got %s\nwant %s", cases[i], got, want)
			}
		}
	}
}
