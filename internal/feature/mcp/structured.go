package mcp

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/textfile"
)

// mostSearched bounds the plain text in which each of a result's values is sought.
const mostSearched = 100_000

// structuredText gives structured content as JSON again. The SDK keeps its numbers as json.Number, which llm.JSON would quote.
func structuredText(content any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(content) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}

// withStructured adds a result's structured content to its text, unless the text has all of its values.
// Most servers give the same twice, but some keep the text for a summary.
func withStructured(text, structured string) string {
	if strings.TrimSpace(text) == "" {
		return structured
	}
	inText := map[string]bool{text: true}
	if gjson.Valid(text) {
		for _, value := range valuesIn(gjson.Parse(text)) {
			inText[value] = true
		}
	}
	searched := textfile.Head(text, mostSearched)
	for _, value := range valuesIn(gjson.Parse(structured)) {
		if !inText[value] && !strings.Contains(searched, value) {
			return text + "\n" + structured
		}
	}
	return text
}

// valuesIn lists the strings, numbers and booleans at any depth.
func valuesIn(value gjson.Result) (values []string) {
	if value.Type != gjson.JSON {
		return []string{value.String()}
	}
	for _, inner := range value.ForEach {
		values = append(values, valuesIn(inner)...)
	}
	return values
}
