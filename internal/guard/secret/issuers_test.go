package secret

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Gitleaks's rules (MIT) are the oracle. Each that starts with a prefix of ours gives tokens that must be masked.
func TestIssuersAgainstAPublicRuleSet(t *testing.T) {
	rules, err := os.ReadFile(os.Getenv("LATHE_TEST_TOOLS") + "/gitleaks.toml")
	if err != nil {
		t.Skip("it needs gitleaks.toml in LATHE_TEST_TOOLS")
	}
	var prefixed, known int
	for _, rule := range regexp.MustCompile(`(?s)\nid = "([^"]+)".*?\nregex = '''(.*?)'''`).FindAllStringSubmatch(string(rules), -1) {
		pattern := strings.ReplaceAll(rule[2], `\b`, "")
		pattern, _, _ = strings.Cut(pattern, `(?:[\x60'"\s;]|`)
		if strings.Contains(pattern, `[\w.-]{0,50}?`) || !regexp.MustCompile(`^\(?(\(\?:)?\w`).MatchString(pattern) {
			continue // it goes by a key's name, or by a file's
		}
		prefixed++
		masked := 0
		for seed := range 20 {
			token := vary(rapid.StringMatching(pattern).Example(seed), regexp.MustCompile("^(?:"+pattern+")$"), uint64(seed))
			if len(shapes(token, false)) > 0 {
				masked++
			}
		}
		if masked >= 18 {
			known++
		} else {
			t.Logf("%s: %d of 20", rule[1], masked)
		}
	}
	t.Logf("%d of %d formats are known", known, prefixed)
	if known*4 < prefixed*3 {
		t.Error("that is too few")
	}
}

// vary makes a token as random as its pattern allows. Examples favour the first letters of each class.
func vary(token string, pattern *regexp.Regexp, seed uint64) string {
	f, out := newForger(seed), []byte(strings.NewReplacer("\u017f", "s", "\u212a", "k").Replace(token)) // these match "s" and "k" in any case
	for i, old := range out {
		for range 8 {
			out[i] = f.text(alphanumeric, 1)[0]
			if pattern.Match(out) {
				break
			}
			out[i] = old
		}
	}
	return string(out)
}
