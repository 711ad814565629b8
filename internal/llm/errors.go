package llm

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

// Error is a failure of a request.
type Error struct {
	// Status is the HTTP status, or 0 for a fault in the connection or the stream.
	Status  int
	Type    string
	Code    string
	Message string
	// Advice says what the user can change.
	Advice string
	// Transient errors are worth another try, after RetryAfter if that is set.
	Transient  bool
	RetryAfter time.Duration
	// Billed marks a reply that came to its end and was of no use. Each try at one is paid for, so it gets few.
	Billed bool
	// unlabelled marks an error that came in a stream with no status and no kind.
	unlabelled bool
}

func (e *Error) Error() string {
	text := e.Message
	if e.Status != 0 {
		text = fmt.Sprintf("the server answered %d: %s", e.Status, text)
	}
	if e.Advice != "" {
		text = strings.TrimRight(text, ". ") + ". " + e.Advice
	}
	return text
}

// ErrCut is what an adapter returns when a stream closes before its end event.
var ErrCut = &Error{Message: "the reply was cut off before its end", Transient: true}

// ParseError reads an error body in any of the shapes that servers use. A
// status of 0 means that it came in a stream, after a 200.
func ParseError(status int, header http.Header, body []byte) *Error {
	root := errorRoot(string(body))
	e := &Error{
		Status:     status,
		Type:       firstString(root, "error.type", "type"),
		Code:       firstString(root, "error.details.error_code", "error.code", "code"),
		Message:    cmp.Or(messageOf(root), wordsOf(body), http.StatusText(status)),
		RetryAfter: retryAfter(status, header, root),
	}
	// A router says only that its upstream failed, and passes the real reason on as text.
	if raw := root.Get("error.metadata.raw"); raw.Exists() {
		e.Message += ": " + cmp.Or(messageOf(errorRoot(raw.String())), raw.String())
	}
	if size := root.Get("error.n_ctx").Int(); size > 0 { // llama.cpp gives its window here
		e.Message += fmt.Sprintf(" (n_ctx: %d)", size)
	}
	if code := int(root.Get("error.code").Int()); status == 0 && code >= 400 && code < 600 {
		e.Status = code
	}
	const longest = 600
	if len(e.Message) > longest {
		e.Message = strings.ToValidUTF8(e.Message[:longest], "") + "…"
	}
	e.unlabelled = e.Status == 0 && e.Code == "" && (e.Type == "" || e.Type == "error")
	e.Transient = e.mayPass(header.Get("X-Should-Retry"))
	return e
}

func errorRoot(body string) gjson.Result {
	root := gjson.Parse(body)
	if root.IsArray() {
		return root.Get("0")
	}
	return root
}

func messageOf(root gjson.Result) string {
	return firstString(root, "error.message", "error", "message", "Message", "detail")
}

// wordsOf gives a body's text on one line. A proxy's error page has its markup taken off.
func wordsOf(body []byte) string {
	text := string(body)
	if strings.HasPrefix(http.DetectContentType(body), "text/html") {
		markup := regexp.MustCompile(`(?is)<style.*?</style>|<script.*?</script>|<[^>]*>`)
		text = html.UnescapeString(markup.ReplaceAllString(text, " "))
	}
	return strings.Join(strings.Fields(text), " ")
}

func firstString(root gjson.Result, paths ...string) string {
	for _, path := range paths {
		if value := root.Get(path); value.Type == gjson.String {
			return value.Str
		}
	}
	return ""
}

// OutOfCredit reports whether the account may spend no more.
func (e *Error) OutOfCredit() bool {
	return e.Code == "enforced_spend_limit_reached" || e.Code == "insufficient_quota"
}

// mayPass reports whether the same request might succeed later. Only a fault of
// the server or of the rate does; any other kind that an error states is final.
func (e *Error) mayPass(shouldRetry string) bool {
	_, overflow := e.Overflow()
	switch {
	case overflow, e.OutOfCredit(), e.templateObjects():
		return false
	case shouldRetry != "":
		return shouldRetry == "true"
	case e.Status != 0:
		return e.Status == 408 || e.Status == 409 || e.Status == 429 || e.Status >= 500
	}
	kind := strings.ToLower(cmp.Or(e.Code, e.Type))
	passing := []string{"server", "api_error", "internal", "overload", "unavailable", "timeout", "stream", "rate_limit", "ratelimit", "throttl"}
	return kind == "" || kind == "error" || containsAny(kind, passing)
}

// retryAfter reads the wait that the server asks for, or the time at which a spent limit resets.
func retryAfter(status int, header http.Header, body gjson.Result) time.Duration {
	const year = 365 * 24 * 3600
	seconds := func(n float64) time.Duration { return time.Duration(min(n, year) * float64(time.Second)) }
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return seconds(ms / 1000)
	}
	if n, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return seconds(n)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	if status != http.StatusTooManyRequests {
		return 0
	}
	if wait, err := time.ParseDuration(body.Get("error.details.#.retryDelay|0").Str); err == nil {
		return wait
	}
	if at := body.Get("error.resets_at").Int(); at > 0 {
		return time.Until(time.Unix(at, 0))
	}
	return 0
}

func containsAny(text string, fragments []string) bool {
	return slices.ContainsFunc(fragments, func(f string) bool { return strings.Contains(text, f) })
}

// Mentions reports whether the message holds any of these lower-case fragments.
func (e *Error) Mentions(fragments ...string) bool {
	return containsAny(strings.ToLower(e.Message), fragments)
}

// Names reports whether the message holds any of these lower-case words, whole.
func (e *Error) Names(words ...string) bool {
	own := strings.FieldsFunc(strings.ToLower(e.Message), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(own, word) })
}

// Numbers gives the whole numbers in the message, the largest first. One of them may be the limit that was passed.
func (e *Error) Numbers() (numbers []int) {
	for _, match := range regexp.MustCompile(`(?:^|[\s\[(<>=:,])(\d{1,3}(?:,\d{3})+|\d+)\b`).FindAllStringSubmatch(e.Message, -1) {
		if n, err := strconv.Atoi(strings.ReplaceAll(match[1], ",", "")); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return slices.Compact(numbers)
}

// Overflow reports whether the server says that the prompt is too long, and the
// real window if it named it. A refusal in other words is only recovered from later.
func (e *Error) Overflow() (window int, ok bool) {
	if e.Mentions("required for long context") { // the account's window is smaller than the model's, whatever the status
		return 0, true
	}
	if e.Status == http.StatusTooManyRequests || e.Type == "rate_limit_error" || e.Mentions("rate limit", "throttl") {
		return 0, false
	}
	window = e.statedWindow()
	if window > 0 && e.namesCountOver(window) {
		return window, true
	}
	if e.Status != http.StatusRequestEntityTooLarge && e.Code != "context_length_exceeded" && !e.Mentions(
		"prompt is too long", "prompt too long", "prompt exceeds max length", "input is too long",
		"exceeds the context window", "context window exceeded", "maximum context length", "exceed context limit",
		"exceeds the available context size", "than the context length", "exceeds the context length", "exceeded model token limit",
		"maximum prompt length", "reduce the length", "exceeds the maximum number of tokens") {
		return 0, false
	}
	if limit := e.findNumber(`> ?([\d,]{4,})`); limit > 0 {
		return limit, true
	}
	return window, true
}

// statedWindow gives the number that the message calls the context window, or 0.
func (e *Error) statedWindow() int {
	return e.findNumber(`(?:context (?:length|size|window)|prompt length is|token limit|tokens allowed|n_ctx"?)(?: is| of)?(?: only)?:? \(?([\d,]{3,})`)
}

// findNumber gives the number that a pattern's one group finds in the message, or 0.
func (e *Error) findNumber(pattern string) int {
	match := regexp.MustCompile("(?i)" + pattern).FindStringSubmatch(e.Message)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	return number
}

// namesCountOver reports whether the message has a number that may be the size of a prompt too large for the window.
// That tells an overflow in any words. A number far larger is likelier to be bytes, or an id.
func (e *Error) namesCountOver(window int) bool {
	const mostTimes = 10
	return slices.ContainsFunc(e.Numbers(), func(n int) bool { return n > window && n <= mostTimes*window })
}

// BrokenReasoning reports whether the refusal seems to be about the history's
// reasoning: altered, bound to another conversation, or missing where it is required.
func (e *Error) BrokenReasoning() bool {
	return e.Refused() && e.Mentions("bound to a different conversation", "signature", "must be passed back",
		"reasoning_content is missing", "encrypted content", "blocks in the latest assistant message", "must start with a thinking block")
}

// BlamesMedia reports whether the refusal seems to be about an image or a document.
func (e *Error) BlamesMedia() bool {
	return e.Names("image", "images", "document", "pdf", "media", "vision", "multimodal")
}

// Overloaded reports whether the model, rather than the request or the account, is the trouble.
func (e *Error) Overloaded() bool {
	return e.Status == 529 || e.Status == http.StatusServiceUnavailable || e.Type == "overloaded_error" || e.Transient && e.Mentions("overloaded")
}

// Crashed reports whether the server failed without saying whose fault that was. Some do so on content that they cannot take.
func (e *Error) Crashed() bool {
	return e.Status == http.StatusInternalServerError || e.unlabelled
}

// templateObjects reports whether a local model's chat template turned the history down, which its server reports as a crash.
func (e *Error) templateObjects() bool {
	return e.Crashed() && e.Mentions("jinja", "chat template", "prompt template")
}

// Refused reports whether the server found fault with the request's form or content.
// A decision of its usage policy is not that: lathe does not try to get around one.
func (e *Error) Refused() bool {
	if e.Transient || strings.Contains(e.Code, "policy") {
		return false
	}
	if e.templateObjects() {
		return true
	}
	if e.Status == 0 {
		return e.Type == "invalid_request_error" || e.Type == "validationException"
	}
	return e.Status == http.StatusBadRequest || e.Status == http.StatusUnsupportedMediaType || e.Status == http.StatusUnprocessableEntity
}

// faultsRequest reports whether the request reached the model's server, and was found wanting there.
func (e *Error) faultsRequest() bool {
	_, overflow := e.Overflow()
	return overflow || e.Refused() || e.Status == http.StatusPaymentRequired
}

// curable reports whether a changed request might be accepted.
func (e *Error) curable() bool {
	return e.faultsRequest() || e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed
}
