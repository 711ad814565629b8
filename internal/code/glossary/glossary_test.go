package glossary

import (
	"regexp"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"日期格式化":       "date format",
		"如何处理连接池的超时":  "process connection pool timeout",
		"中间件在哪里注册":    "middleware register",
		"資料庫連線的快取":    "database connection cache",
		"饕餮":          "",
		"反序列化失败时重试请求": "deserialize fail retry request",
	} {
		var whole string
		var english []string
		for _, word := range Split(text) {
			whole += word.Chinese
			english = append(english, word.English[:min(len(word.English), 1)]...)
		}
		if got := strings.Join(english, " "); got != want || whole != text {
			t.Errorf("%s gave %q, from %s; want %q", text, got, whole, want)
		}
	}
}

func TestEveryEntryCanBeFound(t *testing.T) {
	form := regexp.MustCompile(`^(#.*|([a-z0-9 ]+(, [a-z0-9 ]+)*)?:( \p{Han}+)+|)$`)
	for line := range strings.SplitSeq(entries, "\n") {
		if !form.MatchString(line) {
			t.Errorf("%q is not in the form \"english, english: 中文 中文\"", line)
		}
	}
	for word := range load().english {
		if words := Split(word); len(words) != 1 || len(words[0].English) != len(load().english[word]) {
			t.Errorf("%s is split as %v", word, words)
		}
	}
}
