package agent

import (
	"fmt"
	"hash/fnv"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// A call that fails the same way mostFailures times, with nothing new achieved in between, ends
// the turn. So does one that gives the same result mostRepeats times, with nothing new at all in
// between. Half as many draw a warning. A call that polls gets pollingPatience times as many.
const (
	mostFailures    = 6
	mostRepeats     = 10
	pollingPatience = 20
)

// futility notices a turn that goes round in circles. Its maps are by the key of an outcome.
type futility struct {
	known map[uint64]bool
	// failures counts since the last new success, and repeats since the last new outcome of any kind.
	failures, repeats map[uint64]int
}

// timing matches what differs between two runs that are otherwise the same.
var timing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+\.\d+|\d+:\d\d:\d\d|\d+ ?[mµn]?s\b|0x[0-9a-f]+|/[^ \n]*/output/\S+`)
})

// check takes the results of one reply.
func (f *futility) check(outcomes []outcome) (warning string, err error) {
	if f.known == nil {
		f.known = map[uint64]bool{}
		f.failures = map[uint64]int{}
		f.repeats = map[uint64]int{}
	}
	distinct := map[uint64]outcome{}
	for _, o := range outcomes {
		key := o.key()
		distinct[key] = o
		if f.known[key] && !o.commandChangedFiles() {
			continue
		}
		clear(f.repeats)
		if !f.known[key] && !o.result.IsError {
			clear(f.failures)
		}
		f.known[key] = true
	}
	for key, o := range distinct {
		counts, most, same := f.repeats, mostRepeats, "it gave the same result"
		if o.result.IsError {
			counts, most, same = f.failures, mostFailures, "it failed the same way"
		}
		if o.polls() {
			most *= pollingPatience
		}
		counts[key]++
		switch count := counts[key]; {
		case count == most/2:
			warning = fmt.Sprintf("You have made the same %s call %d times, and %s each time. Repeating it will end the turn. Change your approach, or tell the user what is in the way.", o.Name, count, same)
		case count == most && o.result.IsError:
			return "", fmt.Errorf("stopped because the model repeated the same failing %s call %d times: %s", o.Name, count, textfile.Head(o.result.Text, 300))
		case count == most:
			return "", fmt.Errorf("stopped because the model repeated the same %s call %d times, with nothing new in between", o.Name, count)
		}
	}
	return warning, nil
}

// commandChangedFiles reports whether the call did something that its text need not show. An edit's text is all that it does.
func (o outcome) commandChangedFiles() bool {
	return len(o.result.Touched) > 0 && len(o.result.Changes) == 0
}

// polls reports whether the call may be waiting for something else to change:
// it sleeps, or it asked a job, a server or the web and was answered.
func (o outcome) polls() bool {
	looksElsewhere := slices.ContainsFunc(o.effects, func(e tool.Effect) bool { return !onPath(e) && e.Action != tool.Run })
	return looksElsewhere && !o.result.IsError || strings.Contains(gjson.GetBytes(o.Input, "command").Str, "sleep ")
}

// key is the same for two calls that asked the same and ended alike.
func (o outcome) key() uint64 {
	input := jsontext.Value(gjson.GetBytes(o.Input, "command").Raw) // a command's description is only a caption
	if len(input) == 0 {
		input = jsontext.Value(o.Input).Clone()
		_ = input.Canonicalize() // input that cannot be reordered is compared as it is
	}
	hash := fnv.New64a()
	_, _ = hash.Write(append(input, o.Name...))
	if o.result.IsError || o.runsCommand() {
		_, _ = io.WriteString(hash, timing().ReplaceAllString(o.result.Text, ""))
	} else {
		_, _ = io.WriteString(hash, o.result.Text)
	}
	return hash.Sum64()
}
