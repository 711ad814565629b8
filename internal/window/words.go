package window

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"lathe/internal/conversation"
)

const (
	// The user's messages may take 1/saidShare of the window.
	saidShare = 5
	// messageTokens is the markup around one message.
	messageTokens = 14
	// pasteTokens is where a message is taken for a paste, and what its stub keeps.
	pasteTokens = 400
	// A quotation is one sentence of at most quoteBytes. A paste yields at most
	// pasteQuotes, since logs and code are full of words like "must".
	quoteBytes  = 400
	pasteQuotes = 12
)

// keepWords fits the user's messages in a budget of tokens. Pastes give way
// first and then the oldest messages, though never the first or the last. The
// standing constraints in what goes are kept as quotations: those that read
// like one, and those that the summary claimed, if the user really wrote them.
func keepWords(said []conversation.Said, quotes, claimed []string, budget int) (kept []conversation.Said, quoted []string, shortened int) {
	size := func(s conversation.Said) int { return messageTokens + Tokens(s.Text) }
	total := Tokens(strings.Join(quotes, "\n"))
	for _, s := range said {
		total += size(s)
	}
	if total <= budget {
		return said, quotes, 0
	}
	said = slices.Clone(said)
	quotes = slices.Clone(quotes)
	total -= Tokens(strings.Join(quotes, "\n"))
	room := budget * 3 / 4 // the rest is for quotations
	replace := func(i int, text string, most int) {
		old := said[i].Text
		found := constraintsIn(old)
		if len(found) > most {
			found = slices.Delete(found, most/2, len(found)-most/2)
		}
		for _, quote := range slices.Concat(claimed, found) {
			if strings.Contains(old, quote) && !strings.Contains(text, quote) && !slices.Contains(quotes, quote) {
				quotes = append(quotes, quote)
			}
		}
		total = total - Tokens(old) + Tokens(text)
		said[i].Text = text
		shortened++
	}

	const why = "of this message are left out to save room; Recall finds them"
	last := len(said) - 1
	for i := range said {
		keep := min(pasteTokens, room/8)
		if i == last {
			keep = room / 2
		}
		if total > room && Tokens(said[i].Text) > keep*3/2 {
			replace(i, clip(said[i].Text, keep, why), pasteQuotes)
		}
	}
	gap, end := conversation.Said{Finished: true}, 1
	for ; total > room && end < last; end++ {
		if said[end].Omitted == 0 {
			replace(end, "", quoteBytes)
		}
		gap.Omitted += max(said[end].Omitted, 1)
		total -= messageTokens
	}
	if gap.Omitted > 0 {
		said = slices.Replace(said, 1, end, gap)
	}
	// The first rules tend to be the project's and the last the task's, so the middle gives way.
	for over := Tokens(strings.Join(quotes, "\n")) - (budget - total); over > 0 && len(quotes) > 1; {
		middle := len(quotes) / 2
		over -= Tokens(quotes[middle])
		quotes = slices.Delete(quotes, middle, middle+1)
	}
	return said, quotes, shortened
}

var (
	sentence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\S.*?(?:[.!?](?:\s|$)|[。！？]|$)`) })
	standing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:never|always|must|don['’]?t|do not|avoid|only|from now on|going forward|remember|make sure|under no|forbidden|not allowed|off[- ]limits|no longer|instead of|prefer|rule|leave .* alone|keep .* (?:unchanged|as is)|nunca|siempre|sempre|jamais|toujours|niemals|immer)\b` +
			`|никогда|всегда|нельзя|不要|不能|不得|不许|不准|别[动改用碰]|禁止|必须|务必|始终|总是|永远|一律|只能|记住|以后|ないで|必ず|常に|하지 마|항상|반드시`)
	})
)

// constraintsIn gives the sentences of text that read like a standing rule.
func constraintsIn(text string) (quotes []string) {
	for _, s := range sentence().FindAllString(text, -1) {
		s = strings.TrimSpace(s)
		if len(s) <= quoteBytes && standing().MatchString(s) {
			quotes = append(quotes, s)
		}
	}
	return quotes
}

// cutConstraints separates a summary from the quotations that it claims.
func cutConstraints(summary string) (notes string, claimed []string) {
	for {
		before, rest, _ := strings.Cut(summary, "<constraint>")
		quote, after, ok := strings.Cut(rest, "</constraint>")
		if !ok {
			return strings.TrimSpace(summary), claimed
		}
		quote = strings.TrimSpace(quote)
		if quote != "" && len(quote) <= 4*quoteBytes {
			claimed = append(claimed, quote)
		}
		summary = before + strings.TrimLeft(after, "\n")
	}
}
