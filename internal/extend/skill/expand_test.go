package skill

import (
	"os/exec"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/sys/usershell"
)

func TestExpand(t *testing.T) {
	for _, c := range [][3]string{
		{"$ARGUMENTS|$0|$ARGUMENTS[1]|$2", `a "b c"`, `a "b c"|a|b c|$2`},
		{"$file and $who, not $HOME or $filename", "x", "x and , not $HOME or $filename"},
		{`\$0 costs \$HOME`, "x", "$0 costs \\$HOME\n\nARGUMENTS: x"},
		{"$0 $1", "don't stop'", "don't stop'"},
		{"${DIR}/run ${OTHER}", "", "/dir/run ${OTHER}"},
		{"a !`view $0` b, wow!`not`", "$1", "a <view '$1'> b, wow!`not`"},
		{"```!\none\ntwo\n```\n$ARGUMENTS", "!`rm`", "<one\ntwo>\n!`rm`"},
	} {
		l := Loaded{Skill: &Skill{}, Body: c[0], Trusted: true, argumentNames: []string{"file", "who"}}
		got, err := l.Expand(c[1], map[string]string{"DIR": "/dir"}, func(line string) (string, error) { return "<" + line + ">", nil })
		if err != nil || got != c[2] {
			t.Errorf("%q with %q gave %q, %v", c[0], c[1], got, err)
		}
	}
}

// Wherever a placeholder stands in an inline command, the shell gets the argument as it was given.
func TestAnArgumentStaysTextInACommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		arg := rapid.StringOfN(rapid.RuneFrom([]rune("a;|&$()`\\<>*!#~{}=")), 1, 12, -1).Draw(t, "arg")
		place := rapid.SampledFrom([]string{`$0`, `"$0"`, `'$ARGUMENTS'`, `$ARGUMENTS`, `"$(printf %s $0)"`, `"$(printf %s "$0")"`}).Draw(t, "place")
		skill := &Loaded{Skill: &Skill{}, Body: "!`printf %s " + place + "`", Trusted: true}
		got, err := skill.Expand(arg, nil, func(line string) (string, error) {
			out, err := exec.Command(usershell.Program(), "-c", line).Output()
			return string(out), err
		})
		if err != nil || got != arg {
			t.Fatalf("the shell got %q: %v", got, err)
		}
	})
}
