package text

import "testing"

func TestAnAddressKeepsItsOwnBrackets(t *testing.T) {
	for line, want := range map[string]string{
		"see https://x.org/Go_(game).": "https://x.org/Go_(game)",
		"(https://x.org/Go_(game))":    "https://x.org/Go_(game)",
		"[a](https://x.org/a), then":   "https://x.org/a",
		"http://[::1]:80/?a[]=1":       "http://[::1]:80/?a[]=1",
		"url=https://x.org/a(see":      "https://x.org/a",
	} {
		got := ""
		for _, span := range S(Plain, line).LinkAddresses() {
			got += span.link
		}
		if got != want {
			t.Errorf("%s links to %q", line, got)
		}
	}
}
