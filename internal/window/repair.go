package window

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"lathe/internal/conversation"
	"lathe/internal/llm"
)

// repairs are the edits to the history that may get one refused request accepted.
// Each is made on a copy, and reaches the log only if the server takes that copy.
type repairs struct {
	*Window
	model llm.Model
	// summary is written once, however many trials need it. failedAt is the smallest window for which it could not be.
	summary  string
	failedAt int
}

// remedies implements llm.Observer.Remedies.
func (r *repairs) remedies(request *llm.Request, refusal *llm.Error) (list []llm.Remedy) {
	if _, overflow := refusal.Overflow(); overflow {
		return append(r.shrinks(request, refusal), r.edit("all media set aside", false, refusal, r.retold(setAside(anyMedia))))
	}
	if refusal.Refused() {
		list = append(list, r.namedPlace(request, refusal)...)
	}
	// A server may take only so many images, and the newest is the one that the model has asked for.
	if refusal.Refused() && refusal.BlamesMedia() {
		list = append(list, r.edit("older media set aside", true, refusal, r.retold(setAside(olderMedia))))
	}
	// A router answers 404 for media that no host of the model takes, and some servers crash on it.
	if refusal.Refused() || refusal.Status == http.StatusNotFound || refusal.Crashed() {
		list = append(list,
			r.edit("the newest media set aside", refusal.BlamesMedia(), refusal, setAside(newest(holdsMedia))),
			r.edit("all media set aside", refusal.BlamesMedia(), refusal, r.retold(setAside(anyMedia))))
	}
	if !refusal.Refused() {
		return list
	}
	if reasons(request.Messages) || refusal.BrokenReasoning() {
		list = append(list, r.retell(refusal.BrokenReasoning(), refusal))
	}
	// The request before this one was accepted, so what a content filter objects to is new.
	filtered := refusal.Mentions("content filter", "content management policy", "content exists risk", "inappropriate content", "sensitive content")
	drastic := append(r.shrinks(request, refusal),
		r.edit("the newest output set aside", filtered, refusal, setAside(newest(isOutput))),
		r.retell(false, refusal),
		r.edit("the newest output set aside, and the history retold", false, refusal, r.retold(setAside(newest(isOutput)))))
	for _, remedy := range drastic {
		remedy.Drastic = true
		list = append(list, remedy)
	}
	return list
}

// namedPlace gives the remedy for a refusal that names a message. Only in the
// Messages API is that an index into the history: the others split and add messages.
func (r *repairs) namedPlace(request *llm.Request, refusal *llm.Error) []llm.Remedy {
	match := regexp.MustCompile(`messages\.(\d+)(?:\.content\.(\d+))?`).FindStringSubmatch(refusal.Message)
	if match == nil || !request.KeepsPlaces() || refusal.Mentions(llm.CacheMarks) {
		return nil
	}
	message, _ := strconv.Atoi(match[1])
	block, err := strconv.Atoi(match[2])
	switch {
	case message >= len(request.Messages):
		return nil
	case request.Messages[message].Role == llm.Assistant:
		return []llm.Remedy{r.retell(true, refusal)}
	}
	change := setAside(func(messages []*llm.Message, i, j int) bool {
		b := &messages[i].Blocks[j]
		return i == message && b.Name != conversation.OwnWords && (err == nil && j == block || err != nil && holdsMedia(b))
	})
	if message < len(request.Messages)-1 { // signed reasoning may follow it
		change = r.retold(change)
	}
	return []llm.Remedy{r.edit(match[0]+" set aside", true, refusal, change)}
}

// change gives an edited copy of a history, or nil if there is nothing to edit.
type change func([]*llm.Message) []*llm.Message

// chooser says whether block j of message i is to be set aside.
type chooser func(messages []*llm.Message, i, j int) bool

func holdsMedia(b *llm.Block) bool {
	return len(b.Data) > 0 || slices.ContainsFunc(b.Content, func(part llm.Block) bool { return len(part.Data) > 0 })
}

func anyMedia(messages []*llm.Message, i, j int) bool { return holdsMedia(&messages[i].Blocks[j]) }

// olderMedia chooses the media before the last message, if that has some too.
func olderMedia(messages []*llm.Message, i, j int) bool {
	last := len(messages) - 1
	hasNewer := slices.ContainsFunc(messages[last].Blocks, func(b llm.Block) bool { return holdsMedia(&b) })
	return i < last && hasNewer && anyMedia(messages, i, j)
}

// newest chooses the blocks of a kind in the last message.
func newest(isKind func(*llm.Block) bool) chooser {
	return func(messages []*llm.Message, i, j int) bool {
		return i == len(messages)-1 && isKind(&messages[i].Blocks[j])
	}
}

// setAside replaces blocks on the user's side with a stub. The log keeps them.
func setAside(chosen chooser) change {
	// The server's words could hold the very text that it refuses, so they are not repeated to it.
	const stub = "[Set aside because the server refused it.]"
	return func(messages []*llm.Message) (edited []*llm.Message) {
		for i, m := range messages {
			blocks := slices.Clone(m.Blocks)
			for j := range blocks {
				if m.Role != llm.User || !chosen(messages, i, j) {
					continue
				}
				if edited == nil {
					edited = slices.Clone(messages)
				}
				replaceOutput(&blocks[j], stub)
				edited[i] = &llm.Message{Role: llm.User, Blocks: blocks}
			}
		}
		return edited
	}
}

// retold follows a change by folding the history, if it has reasoning.
func (r *repairs) retold(first change) change {
	return func(messages []*llm.Message) []*llm.Message {
		edited := first(messages)
		if reasons(edited) {
			return r.folded(edited)
		}
		return edited
	}
}

// retell folds the history, since there is no sound way to mend the assistant's side in place.
func (r *repairs) retell(likely bool, refusal *llm.Error) llm.Remedy {
	return r.edit("the history retold as text", likely, refusal, func(messages []*llm.Message) []*llm.Message {
		if len(messages) == 1 {
			return nil
		}
		return r.folded(messages)
	})
}

func (r *repairs) folded(messages []*llm.Message) []*llm.Message {
	state := r.log.State()
	return foldedHistory(messages, agenda(&state))
}

// edit makes a remedy of a change.
func (r *repairs) edit(name string, likely bool, refusal *llm.Error, change change) llm.Remedy {
	return llm.Remedy{Name: name, Likely: likely, Apply: func(_ context.Context, trial *llm.Request) func() {
		messages := change(trial.Messages)
		if messages == nil {
			return nil
		}
		trial.Messages = messages
		return func() {
			state := r.log.State()
			state.Messages = messages
			r.record(&revision{reason: conversation.Repaired, state: state})
			r.notice("The server refused the request (%s), and took it with %s. The log keeps the original.", refusal.Message, name)
		}
	}}
}

// leastWindow is the floor for a window that is guessed from a refusal. A smaller prompt is not taken to be too large.
const leastWindow = 4000

// shrinks gives a remedy for each size that the real window may have: one that the refusal names, and then ever smaller ones.
func (r *repairs) shrinks(request *llm.Request, refusal *llm.Error) (list []llm.Remedy) {
	state := r.stateOf(request)
	used := r.meter.read(&state).used
	stated, overflow := refusal.Overflow()
	var sizes []int
	if stated > 0 {
		sizes = append(sizes, stated)
	} else if i := slices.IndexFunc(refusal.Numbers(), func(n int) bool { return n < used*3/2 && n >= leastWindow }); i >= 0 {
		sizes = append(sizes, refusal.Numbers()[i])
	}
	for _, percent := range []int{90, 45, 20, 8} {
		if size := used * percent / 100; size >= leastWindow || overflow { // the estimate may be far too low
			sizes = append(sizes, size)
		} else if used > leastWindow {
			sizes = append(sizes, leastWindow)
		}
	}
	for _, size := range slices.Compact(sizes) {
		list = append(list, llm.Remedy{
			Name: fmt.Sprintf("a window of %d tokens", size), Likely: overflow,
			Apply: func(ctx context.Context, trial *llm.Request) func() { return r.shrink(ctx, trial, size, refusal) },
		})
	}
	return list
}

// stateOf is the conversation with a trial's history.
func (r *repairs) stateOf(trial *llm.Request) conversation.State {
	state := r.log.State()
	if !slices.Equal(state.Messages, trial.Messages) {
		state.Messages = trial.Messages
		state.Counted = 0
		state.CountedMessages = 0
	}
	return state
}

// shrink fits a trial into a smaller window, and returns what makes that the conversation's.
func (r *repairs) shrink(ctx context.Context, trial *llm.Request, size int, refusal *llm.Error) (keep func()) {
	state := r.stateOf(trial)
	limits := limitsOf(r.model, min(size, r.limits(r.model).window))
	used := r.meter.read(&state).used
	var smaller *revision
	if outgrown(state.Prompt, r.host.Setting(limits.window)) {
		smaller = r.edited(conversation.Resized, state, state.Messages, limits)
		used += promptSize(smaller.state.Prompt) - promptSize(state.Prompt)
	}
	if used > limits.input {
		smaller = r.trimmedEnough(state, used, limits)
	}
	if used > limits.input && smaller == nil {
		if !r.hasSummary(ctx, &state, limits) {
			return nil
		}
		smaller = r.summarised(state, r.summary, limits, false)
	}
	trial.MaxTokens = min(trial.MaxTokens, limits.output)
	if smaller != nil {
		prompt := smaller.state.Prompt
		trial.System = prompt.System
		trial.Shared = prompt.Shared
		trial.Tools = prompt.Tools
		trial.Messages = smaller.state.Messages
	}
	return func() {
		stated, _ := refusal.Overflow()
		learned := cmp.Or(stated, max(limits.window, leastWindow))
		// A limit in bytes says nothing of the window.
		if learned < r.limits(r.model).window && refusal.Status != http.StatusRequestEntityTooLarge {
			r.log.Append(conversation.Record{Window: &conversation.Limit{Model: r.model.ID, Tokens: learned}})
			r.notice("The server refused the request (%s), and took a smaller one; taking its window to be %d tokens.", refusal.Message, learned)
		}
		if smaller != nil {
			r.record(smaller)
		}
	}
}

func (r *repairs) hasSummary(ctx context.Context, state *conversation.State, limits limits) bool {
	if r.summary == "" && (r.failedAt == 0 || limits.window < r.failedAt) {
		r.summary, _ = r.summarise(ctx, state, limits, false, "") // the refusal is what the user needs to hear of
		r.failedAt = limits.window
	}
	return r.summary != ""
}
