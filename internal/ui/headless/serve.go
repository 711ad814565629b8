package headless

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/picture"
	"lathe/internal/ui/lines"
)

// mostLineBytes is the size of the largest request that an API takes.
const mostLineBytes = 32 << 20

// server speaks stream-json in both directions, for as many turns as the host sends.
type server struct {
	*printer
	host     *Host
	start    func(*Setup) (protocol.Session, error)
	models   []protocol.Option
	controls Controls
	totals   totals
	// session is nil until the first line, which may say how to set it up.
	session protocol.Session
	events  <-chan protocol.Event
	// unfinished counts the prompts whose turns have not ended, and the requests that an event has yet to answer.
	unfinished int
	asks       map[string]context.CancelFunc
	asking     sync.WaitGroup
	// failure is that of the last turn, and decides the exit code.
	failure error
}

type input struct {
	line []byte
	err  error
}

// Serve runs until stdin ends and every turn has, or until ctx ends. Start opens the session.
func Serve(ctx context.Context, in io.Reader, start func(*Setup) (protocol.Session, error), o Options) error {
	o.Stdout = &lines.Writer{Out: o.Stdout}
	s := &server{printer: newPrinter(nil, o), host: newHost(o.Stdout), start: start, asks: map[string]context.CancelFunc{}}
	inputs := make(chan input, 1024)
	go s.read(in, inputs)

	var err error
	for err == nil && s.err == nil && ctx.Err() == nil && (inputs != nil || s.unfinished > 0) {
		select {
		case next, more := <-inputs:
			if !more {
				inputs = nil
			} else {
				err = s.take(ctx, next)
			}
		case event := <-s.events:
			s.relay(ctx, event)
		case <-ctx.Done():
		}
	}
	return cmp.Or(err, s.close(ctx), s.err, s.failure)
}

// read hands answers straight to those who wait for them, since the main loop may be one.
func (s *server) read(in io.Reader, inputs chan<- input) {
	defer close(inputs)
	defer s.host.hangUp()
	for line, err := range lines.Objects(in, mostLineBytes) {
		if err == nil && gjson.GetBytes(line, "type").Str == "control_response" {
			s.host.answered(gjson.GetBytes(line, "response"))
		} else {
			inputs <- input{line, err}
		}
	}
}

// take acts on a line. Only a session that cannot be opened ends the stream.
func (s *server) take(ctx context.Context, next input) (fatal error) {
	line := gjson.ParseBytes(next.line)
	err := next.err
	kind := line.Get("type").Str
	request := line.Get("request")
	if err == nil && s.session == nil && (kind == "user" || kind == "control_request") {
		fatal = s.open(request)
		err = fatal
	}
	var response any
	switch {
	case err != nil, kind == "keep_alive", kind == "control_cancel_request":
	case kind == "user":
		err = s.prompt(line)
	case kind == "control_request":
		response, err = s.control(ctx, line.Get("request_id").String(), request)
	default:
		err = fmt.Errorf("lathe does not take messages of type %q", kind)
	}
	switch {
	case errors.Is(err, errLater):
		s.unfinished++
	case kind == "control_request" && line.Get("request_id").Exists():
		s.respond(line.Get("request_id").String(), response, err)
	case kind == "user" && err != nil: // the host waits for a result
		s.failure = err
		s.print(protocol.TurnEnded{Outcome: protocol.Failed, Error: err.Error()})
	case err != nil:
		s.progress(protocol.Notice{Text: err.Error()})
		s.write(jsonLine(s.translator.message("system", object{"subtype": "error", "error": err.Error()})))
	}
	return fatal
}

func (s *server) open(request gjson.Result) (err error) {
	setup := Setup{Host: s.host}
	if request.Get("subtype").Str == "initialize" {
		if err := setup.read(request, func(text string) { s.progress(protocol.Notice{Text: text}) }); err != nil {
			return err
		}
	}
	if s.session, err = s.start(&setup); err != nil {
		s.session = nil
		return err
	}
	s.events = s.session.Events()
	s.translator.session = s.session
	s.models = setup.Models
	s.controls = setup.Controls
	s.totals.began = time.Now()
	return nil
}

func (s *server) respond(id string, response any, err error) {
	body := object{"subtype": "success", "request_id": id, "response": response}
	if err != nil {
		body = object{"subtype": "error", "request_id": id, "error": err.Error()}
	}
	s.write(jsonLine(object{"type": "control_response", "response": body}))
}

func (s *server) prompt(line gjson.Result) error {
	if line.Get("shouldQuery").Type == gjson.False {
		return errors.New("lathe does not support shouldQuery: false; put the text in the next message")
	}
	prompt := protocol.Prompt{ID: line.Get("uuid").Str}
	var texts []string
	for _, block := range line.Get("message.content").Array() {
		switch kind, source := block.Get("type").Str, block.Get("source"); {
		case block.Type == gjson.String:
			texts = append(texts, block.Str)
		case kind == "text":
			texts = append(texts, block.Get("text").Str)
		case kind == "document" && source.Get("type").Str == "text":
			prompt.Media = append(prompt.Media, llm.Block{Kind: "text", Text: source.Get("data").Str})
		case (kind == "image" || kind == "document") && source.Get("type").Str == "base64":
			data, err := base64.StdEncoding.DecodeString(source.Get("data").Str)
			media := llm.Block{Kind: llm.Kind(kind), MediaType: source.Get("media_type").Str, Data: data}
			if err == nil && kind == "image" {
				var image picture.Picture
				image, err = picture.Load(data)
				media.MediaType, media.Data = image.MediaType, image.Data
			}
			if err != nil {
				return fmt.Errorf("the message's %s cannot be read: %w", kind, err)
			}
			prompt.Media = append(prompt.Media, media)
		default:
			return fmt.Errorf("a message may hold text, and images and documents in base64; this one holds a block of type %q", kind)
		}
	}
	prompt.Text = strings.Join(texts, "\n\n")
	err := s.session.Submit(prompt)
	if err == nil {
		s.unfinished++
	}
	return err
}

func (s *server) relay(ctx context.Context, event protocol.Event) {
	s.totals.add(event)
	switch e := event.(type) {
	case protocol.Asked:
		ctx, s.asks[e.ID] = context.WithCancel(ctx)
		s.asking.Go(func() { s.ask(ctx, e) })
	case protocol.Withdrawn:
		if cancel := s.asks[e.ID]; cancel != nil {
			cancel()
		}
	case protocol.Handled:
		s.unfinished--
		var err error
		if e.Error != "" {
			err = errors.New(e.Error)
		}
		s.respond(e.ID, object{}, err)
	case protocol.TurnEnded:
		for _, cancel := range s.asks {
			cancel()
		}
		clear(s.asks)
		s.unfinished--
		s.failure = nil
		if e.Outcome != protocol.Done && e.Outcome != protocol.Interrupted {
			s.failure = &Unfinished{e.Outcome, e.Error}
		}
	}
	s.print(event)
}

func (s *server) close(ctx context.Context) error {
	if s.session == nil {
		return nil
	}
	closed := make(chan error, 1)
	go func() { closed <- s.session.Close() }()
	for event := range s.events {
		s.relay(ctx, event)
	}
	s.host.hangUp()
	s.asking.Wait()
	return <-closed
}
