package paths

import (
	"net/url"
	"testing"
)

func TestTheURLOfAFile(t *testing.T) {
	for path, want := range map[string]string{"C:/my project": "file:///C:/my%20project", "//server/share/a": "file://server/share/a"} {
		if got := URL(path).String(); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestThePathOfAURL(t *testing.T) {
	for text, want := range map[string]string{
		"file:///C:/my%20project": "C:/my project", "file:///c%3A/a": "C:/a", "file://C:/a": "C:/a", "file://localhost/C:/a": "C:/a", "file://server/share/a": "//server/share/a",
	} {
		address, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := FromURL(address); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
