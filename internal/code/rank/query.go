package rank

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"lathe/internal/code/lang"
	"lathe/internal/code/term"
)

// query is what can be read from the text of a search.
type query struct {
	text   string     // with its Chinese in English
	words  []weighted // terms
	names  []weighted // what looks like the name of a definition
	places []place    // what looks like a file or a module
	report bool       // more than a phrase: a bug report or a stack trace
	symbol bool       // one name and nothing else
	tests  bool       // it asks for tests
}

type weighted struct {
	text   string
	weight float64
	// derived marks a guess, such as an abbreviation, that a match is not expected to cover.
	derived bool
}

type place struct {
	path string // with no extension if it was written as a module
	line int32
}

// The most of a query that is read, and the most of each sort that is looked up.
const (
	maxQuery = 64 << 10
	maxTerms = 250
)

// bag adds up weights, and remembers the order in which texts came.
type bag struct {
	items []weighted
	at    map[string]int
}

func (b *bag) add(text string, weight float64, derived bool) {
	i, ok := b.at[text]
	if !ok {
		i = len(b.items)
		b.at[text] = len(b.items)
		b.items = append(b.items, weighted{text: text, derived: true})
	}
	b.items[i].weight += weight
	b.items[i].derived = b.items[i].derived && derived
}

// heaviest levels off the weight of repeats, and keeps what matters most.
func (b *bag) heaviest(ceiling float64) []weighted {
	for i := range b.items {
		if w := b.items[i].weight; w > 1 {
			b.items[i].weight = w * ceiling / (w + ceiling - 1)
		}
	}
	slices.SortStableFunc(b.items, func(x, y weighted) int { return cmp.Compare(y.weight, x.weight) })
	return b.items[:min(len(b.items), maxTerms)]
}

func parse(text string) *query {
	text = strings.TrimSpace(spaced(text[:min(len(text), maxQuery)]))
	for { // an issue template's instructions
		before, rest, _ := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !closed || !strings.Contains(text, "\n") {
			break
		}
		text = before + after
	}
	title, body, _ := strings.Cut(text, "\n")
	q := &query{text: inEnglish(text)}
	q.symbol = q.text == text && len(strings.Fields(text)) == 1
	q.report = len(term.Words(q.text)) > 30
	words, names := &bag{at: map[string]int{}}, &bag{at: map[string]int{}}
	emphasis := 1.0
	if q.report && body != "" {
		emphasis = titleWeight
	}
	addWords(words, title, emphasis, true)
	fenced := false
	for line := range strings.Lines(body) {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		if fenced || strings.HasPrefix(line, "    ") {
			addWords(words, line, pastedWeight, false)
		} else {
			addWords(words, line, 1, !q.report)
		}
	}
	q.addMentions(names, title, emphasis)
	q.addMentions(names, body, 1)
	q.words = words.heaviest(10)
	q.names = names.heaviest(3)
	q.tests = !q.report && slices.ContainsFunc(q.words, func(w weighted) bool { return w.text == "test" || w.text == "spec" })
	return q
}

func addWords(b *bag, text string, weight float64, guess bool) {
	words, previous := term.Words(text), ""
	for _, word := range words {
		lower := strings.ToLower(word)
		if len(words) > 1 && stopWord(lower) {
			previous = ""
			continue
		}
		addTranslation(b, word, weight)
		parts := term.Parts(nil, word)
		for _, t := range term.Split(nil, word) {
			switch {
			case utf8.RuneCountInString(t) == 1 && (len(parts) > 1 || len(words) > 1):
				b.add(t, weight*0.3, true) // one character of a Chinese phrase
			case slices.ContainsFunc(parts, func(part string) bool { return term.Stem(part) == t }):
				b.add(t, weight, false)
			default:
				b.add(t, weight*0.7, true)
			}
		}
		if !guess || len(parts) != 1 {
			previous = ""
			continue
		}
		if previous != "" {
			b.add(term.Stem(previous+lower), weight*joinedWeight, true)
		}
		previous = lower
		addAbbreviations(b, lower, weight)
	}
}

// addAbbreviations adds the ways in which code may shorten a word: auth, config, conn.
func addAbbreviations(b *bag, word string, weight float64) {
	for n := 3; n <= min(len(word)-3, 6) && word[n] < utf8.RuneSelf; n++ {
		if short := word[:n]; short != term.Stem(word) {
			b.add(short, weight*guessWeight, true)
		}
	}
}

// addMentions finds the identifiers, qualified names and paths in text.
func (q *query) addMentions(names *bag, text string, weight float64) {
	tokens := strings.FieldsFunc(strings.NewReplacer("::", ".", "->", ".", `\`, "/").Replace(text), func(r rune) bool {
		return term.Ideograph(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-`$", r)
	})
	for i, token := range tokens {
		quoted := strings.Contains(token, "`")
		token = strings.TrimRight(strings.Trim(token, "`"), ".-")
		if token == "" {
			continue
		}
		isFile := lang.Of(token).Family != lang.Data && len(path.Ext(token)) < len(token)
		if isFile || strings.Contains(token, "/") {
			q.addPlace(token, tokens[i+1:])
			continue
		}
		words := term.Words(token)
		qualified := len(words) > 1 && !strings.Contains(token, "-")
		if qualified {
			q.addPlace(strings.Join(words, "/"), nil)
		}
		for j, word := range words {
			switch {
			case len(tokens) == 1 && j < len(words)-1:
				names.add(word, weight/2, false)
			case len(tokens) == 1:
				names.add(word, 2*weight, false)
			case quoted || qualified || len(term.Parts(nil, word)) > 1 || word[0] == '_' || strings.Contains(text, word+"("):
				names.add(word, weight, false)
			case i > 0 && unicode.IsUpper(rune(word[0])) && !stopWord(strings.ToLower(word)):
				names.add(word, weight/2, false)
			}
		}
	}
}

func (q *query) addPlace(file string, after []string) {
	p := place{path: strings.TrimLeft(file, "./")}
	if len(after) > 1 && after[0] == "line" {
		after = after[1:]
	}
	if len(after) > 0 {
		line, _ := strconv.ParseInt(after[0], 10, 32)
		p.line = int32(line)
	}
	if p.path != "" && len(q.places) < maxTerms && !slices.Contains(q.places, p) {
		q.places = append(q.places, p)
	}
}

func stopWord(word string) bool {
	const list = " a about after all also am an and any are as at be because been but by can could did do does for from had has" +
		" have how i if in into is it its just me my no not of on or our should so some such than that the their them then there" +
		" these they this those to us use used uses using via was we were what when where whether which while who why will with" +
		" work works would you your "
	return len(word) < 8 && strings.Contains(list, " "+word+" ")
}
