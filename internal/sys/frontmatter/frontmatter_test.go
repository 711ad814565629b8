package frontmatter

import (
	"slices"
	"testing"
)

func TestFieldsMeanWhatTheySay(t *testing.T) {
	fields, body := Parse("---\r\ndescription: Fix: an issue\r\nargument-hint: [number] [urgency]\r\nquoted: \"a: b\"\r\n" +
		"folded: >\r\n  one\r\n  two\r\nlist:\r\n  - \"a/**\"\r\n  - **/*.go\r\nflow: [Read, \"Bash(a, b)\"]\r\nplain: *.{ts,tsx}, Bash(a, b)\r\n---\r\n\r\nBody\r\n---\r\n")
	if body != "Body\n---\n" {
		t.Errorf("the body is %q", body)
	}
	for key, want := range map[string]string{"description": "Fix: an issue", "argument-hint": "[number] [urgency]", "quoted": "a: b", "folded": "one two", "absent": ""} {
		if got := fields.String(key); got != want {
			t.Errorf("%s is %q", key, got)
		}
	}
	for key, want := range map[string][]string{"list": {"a/**", "**/*.go"}, "flow": {"Read", "Bash(a, b)"}, "plain": {"*.{ts,tsx}", "Bash(a, b)"}, "absent": nil} {
		if got := fields.List(key); !slices.Equal(got, want) {
			t.Errorf("%s is %q", key, got)
		}
	}
}

func TestARuleThatNeverClosesIsText(t *testing.T) {
	if fields, body := Parse("---\nnot: front matter\n"); fields != nil || body != "---\nnot: front matter\n" {
		t.Errorf("%v, %q", fields, body)
	}
}

func TestABareCREndsALine(t *testing.T) {
	if fields, body := Parse("---\rname: a\r---\rBody\r"); fields.String("name") != "a" || body != "Body\n" {
		t.Errorf("%v, %q", fields, body)
	}
}
