package ollama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// URL reads OLLAMA_HOST as Ollama does: with no scheme the port is 11434, and with one it is the scheme's.
// The variable also says where the server listens, so "every address" is taken as this machine,
// which no proxy is asked for.
func URL(host string) string {
	scheme, rest, explicit := strings.Cut(strings.Trim(host, `"' `), "://")
	if !explicit {
		scheme, rest = "http", scheme
	}
	host, path, _ := strings.Cut(rest, "/")
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), ""
	}
	if everywhere := name == "" || net.ParseIP(name).IsUnspecified(); everywhere {
		name = "127.0.0.1"
	} else if explicit {
		return strings.TrimRight(scheme+"://"+rest, "/")
	}
	if !explicit {
		port = cmp.Or(port, "11434")
	}
	return strings.TrimRight(scheme+"://"+strings.TrimSuffix(net.JoinHostPort(name, port), ":")+"/"+path, "/")
}

// DefaultWindow is what Ollama advises for agents. Its own default can be as small as 4,096.
const DefaultWindow = 65_536

// Describe asks the server what the client's model can do, and sets the client
// up for that. The window is the one wanted, or the model's own if that is smaller.
func Describe(ctx context.Context, c *llm.Client, window int) error {
	shown, err := ask(ctx, c, llm.Wire{Path: "/api/show", Body: [][]byte{llm.JSON(object{"model": c.Model.ID})}})
	if err != nil {
		return err
	}
	// The keys of model_info hold dots, which a path would take for steps.
	info := shown.Get("model_info").Map()
	if most := int(info[info["general.architecture"].Str+".context_length"].Int()); most > 0 {
		window = min(window, most)
	}
	c.Model.Window, c.Model.Thinking, c.Model.TopEfforts, c.Model.Price = window, "", nil, nil
	if !strings.HasSuffix(c.Model.ID, "cloud") {
		c.Model.Price = &llm.Price{}
	}
	capabilities := shown.Get("capabilities")
	if !capabilities.Exists() { // an old server, which refuses in its own words
		return nil
	}
	can := func(list gjson.Result, what string) bool {
		return slices.ContainsFunc(list.Array(), func(r gjson.Result) bool { return r.Str == what })
	}
	c.NoTools, c.Model.Vision = !can(capabilities, "tools"), can(capabilities, "vision")
	if !c.Model.Vision {
		c.Drop(llm.Images)
	}
	if can(shown.Get("thinking.values"), "medium") {
		c.Model.Thinking = llm.Adaptive
	} else if can(capabilities, "thinking") {
		c.Model.Thinking = llm.Switched
	}
	return nil
}

// Models lists the models that the server has.
func Models(ctx context.Context, c *llm.Client) (names []string, err error) {
	tags, err := ask(ctx, c, llm.Wire{Path: "/api/tags"})
	for _, name := range tags.Get("models.#.name").Array() {
		names = append(names, name.Str)
	}
	return names, err
}

func ask(ctx context.Context, c *llm.Client, wire llm.Wire) (gjson.Result, error) {
	answer, err := c.Query(ctx, wire)
	failure, answered := errors.AsType[*llm.Error](err)
	switch {
	case answered && failure.Status == http.StatusNotFound && wire.Body != nil:
		failure.Advice = fmt.Sprintf("Get it with `ollama pull %s`, or choose another than the one from %s.", c.Model.ID, c.Sources.Model)
	case err != nil && !answered:
		err = fmt.Errorf("no Ollama answers (%w). Start it with `ollama serve`, or check %s", err, c.Sources.URL)
	}
	return answer, err
}
