// Package llmtest is a scripted model server. It refuses what the real API
// refuses, so every test that uses it also guards the validity of requests. It
// speaks Messages, Chat Completions, Responses and Ollama's API, and
// Messages as Bedrock and Vertex carry it, by the path.
//
// A script is a list of replies, separated by lines of "---". Each request gets
// the first reply that is left and fits it. A reply is a list of steps:
//
//	text WORDS            a text block; \n is a newline
//	think WORDS           a thinking block, signed over the history
//	call NAME JSON        a tool call
//	half NAME JSON        a call whose block never ends
//	event JSON            any event, as it is
//	stop REASON           the stop reason, instead of end_turn or tool_use
//	usage IN OUT          the token counts, instead of a quarter of the bytes
//	header NAME VALUE     a response header
//	status CODE MESSAGE   an HTTP error; a MESSAGE in JSON is the whole body
//	error TYPE MESSAGE    an error event in the stream
//	cut                   close the stream here
//	stall                 send only pings from here on
//	sleep DURATION        pause
//	await PATH            pause until this file exists
//	touch PATH            make this file
//
// These say when a reply is given, and check the request:
//
//	repeat N              give it N times; {n} counts from 1
//	purpose NAME          only for this purpose; the default is turn
//	when REGEXP           only if the whole request, as Text, matches
//	expect REGEXP         fail unless the last message matches
//	reject REGEXP         fail if the whole request matches
//
// A summary or a title with no reply of its own gets one that says nothing useful.
package llmtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type step struct{ verb, args string }

type reply struct {
	steps        []step
	given, times int
}

func parse(script string) (replies []*reply) {
	for part := range strings.SplitSeq("\n"+script, "\n---") {
		r := &reply{times: 1}
		for line := range strings.Lines(part) {
			if verb, args, _ := strings.Cut(strings.TrimSpace(line), " "); verb == "repeat" {
				r.times, _ = strconv.Atoi(args)
			} else if verb != "" && verb[0] != '#' {
				r.steps = append(r.steps, step{verb, args})
			}
		}
		if len(r.steps) > 0 {
			replies = append(replies, r)
		}
	}
	return replies
}

func (r *reply) fits(req *Request) bool {
	purpose := "turn"
	for _, s := range r.steps {
		if s.verb == "purpose" {
			purpose = s.args
		} else if s.verb == "when" && !matches(s.args, req.Text()) {
			return false
		}
	}
	return r.given < r.times && purpose == req.Purpose
}

// give uses the reply once.
func (r *reply) give() []step {
	r.given++
	steps := slices.Clone(r.steps)
	for i := range steps {
		steps[i].args = strings.ReplaceAll(steps[i].args, "{n}", strconv.Itoa(r.given))
	}
	return steps
}

func check(steps []step, req *Request) error {
	for _, s := range steps {
		if s.verb == "expect" && !matches(s.args, req.Last()) {
			return fmt.Errorf("the last message does not match %#q:\n%s", s.args, req.Last())
		}
		if s.verb == "reject" && matches(s.args, req.Text()) {
			return fmt.Errorf("the request matches %#q:\n%s", s.args, req.Text())
		}
	}
	return nil
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("(?m)" + pattern).MatchString(text)
}
