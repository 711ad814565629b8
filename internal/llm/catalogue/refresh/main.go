// Refresh rewrites the catalogue from LiteLLM's public price list,
// model_prices_and_context_window.json:
//
//	go run ./internal/llm/catalogue/refresh FILE >internal/llm/catalogue/listed.txt
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const heading = `# Written by ./refresh on %s, from the figures in BerriAI/litellm's price list (MIT licence).
# name, input window, longest reply, traits, dollars per million tokens (input/cache read/cache write/output),
# then the same for each step: prompts above so many tokens. A cache rate of 0 is that of input.
`

// makers maps the list's name for each maker's own service to the models taken from it.
var makers = map[string]*regexp.Regexp{
	"anthropic": regexp.MustCompile(`^claude-`),
	"openai":    regexp.MustCompile(`^(gpt-(4o|4\.1|[5-9])|o\d)`),
	"gemini":    regexp.MustCompile(`^gemini-\d`),
	"deepseek":  regexp.MustCompile(`^deepseek-(flash|v[4-9])`),
	"moonshot":  regexp.MustCompile(`^kimi-`),
	"zai":       regexp.MustCompile(`^glm-`),
	"dashscope": regexp.MustCompile(`^qwen\d`),
}

var (
	// unwanted are dated snapshots, open weights and models for other work than code.
	unwanted = regexp.MustCompile(`\d{4}|\db\b|audio|realtime|search|image|tts|live|omni|transcribe|-vl|-exp|latest|customtools`)
	stepKey  = regexp.MustCompile(`^input_cost_per_token(_above_(\d+)k_tokens)$`)
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: refresh model_prices_and_context_window.json")
	}
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	today := time.Now().Format(time.DateOnly)
	rows := map[string]string{}
	for key, entry := range gjson.ParseBytes(data).ForEach {
		name := key.Str[strings.LastIndexByte(key.Str, '/')+1:]
		if isCurrent(name, entry, today) {
			limits := entry.Get("max_input_tokens").String() + " " + entry.Get("max_output_tokens").String()
			rows[name] = strings.Join([]string{name, limits, traits(name, entry), prices(entry)}, " ")
		}
	}
	if len(rows) == 0 {
		log.Fatalf("%s lists no models", os.Args[1])
	}
	fmt.Printf(heading, today)
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		fmt.Println(rows[name])
	}
}

func isCurrent(name string, entry gjson.Result, today string) bool {
	wanted := makers[entry.Get("litellm_provider").Str]
	if wanted == nil || !wanted.MatchString(name) || unwanted.MatchString(name) {
		return false
	}
	// Clouds go on serving Claude after Anthropic has retired it.
	retires := entry.Get("deprecation_date").Str
	if retires != "" && retires < today && !strings.HasPrefix(name, "claude-") {
		return false
	}
	priced := entry.Get("input_cost_per_token").Float() > 0 || entry.Get("tiered_pricing").Exists()
	sized := entry.Get("max_input_tokens").Exists() && entry.Get("max_output_tokens").Exists()
	return priced && sized && entry.Get("supports_function_calling").Bool()
}

func traits(name string, entry gjson.Result) string {
	has := func(ability string) bool { return entry.Get("supports_" + ability).Bool() }
	var list []string
	switch maker := entry.Get("litellm_provider").Str; {
	case has("adaptive_thinking"), maker == "openai" && has("reasoning"):
		list = append(list, "adaptive")
	case maker == "anthropic" && has("reasoning"):
		list = append(list, "budgeted")
	}
	if has("vision") {
		list = append(list, "vision")
	}
	if has("xhigh_reasoning_effort") {
		list = append(list, "xhigh")
	}
	if has("max_reasoning_effort") || strings.HasPrefix(name, "deepseek") { // the list omits DeepSeek's
		list = append(list, "max")
	}
	if len(list) == 0 {
		return "-"
	}
	return strings.Join(list, ",")
}

func prices(entry gjson.Result) string {
	if tiers := entry.Get("tiered_pricing").Array(); len(tiers) > 0 {
		text := rates(tiers[0], "")
		for _, tier := range tiers[1:] {
			text += fmt.Sprintf(" %d:%s", tier.Get("range.0").Int(), rates(tier, ""))
		}
		return text
	}
	text := rates(entry, "")
	for key := range entry.ForEach {
		if step := stepKey.FindStringSubmatch(key.Str); step != nil {
			text += fmt.Sprintf(" %s000:%s", step[2], rates(entry, step[1]))
		}
	}
	return text
}

func rates(entry gjson.Result, suffix string) string {
	var list []string
	for _, key := range []string{"input_cost_per_token", "cache_read_input_token_cost", "cache_creation_input_token_cost", "output_cost_per_token"} {
		list = append(list, fmt.Sprintf("%.6g", entry.Get(key+suffix).Float()*1e6))
	}
	return strings.Join(list, "/")
}
