package mcp

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// keepingStrayReplies keeps the last answer that was not a message. A gateway gives
// its reason for a refusal in one, and the SDK reports only that it could not read it.
type keepingStrayReplies struct {
	http.RoundTripper
	link *link
}

func (t keepingStrayReplies) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err != nil || r.Method != http.MethodPost || response.StatusCode == http.StatusAccepted {
		return response, err
	}
	t.link.postStatus.Store(int32(response.StatusCode))
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, mostMessage))
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(body, []byte(`"jsonrpc"`)) {
		t.link.output.replace(string(body))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// explainVariables adds to an error the variables in the URL and the headers that were sent unexpanded.
// A $NAME that is not set goes unmentioned, since it may be part of a key.
func (s *server) explainVariables(err error) error {
	texts := append(slices.Sorted(maps.Values(s.Headers)), s.URL)
	sent := s.expand(strings.Join(texts, "\n"))
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}|\$(\w+)`).FindAllStringSubmatch(sent, -1) {
		braced, bare := match[1], match[2]
		if braced != "" {
			err = fmt.Errorf("%w; %s is not set", err, braced)
		} else if _, source := s.hub.Settings.Config().Lookup(bare); source != "" {
			err = fmt.Errorf("%w; $%s was sent as it is: write ${%[2]s} for its value", err, bare)
		}
	}
	return err
}
