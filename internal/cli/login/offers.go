package login

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/llm/ollama"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/wording"
)

// offer is a service, and what was found of it on this machine.
type offer struct {
	provider.Profile
	// key is from the environment, and served are the models of a local server that runs.
	key    string
	served []string
	// local says that it is a known server of this machine's, which needs no key.
	local bool
}

func (o offer) atHand() bool { return o.key != "" || len(o.served) > 0 }

func (o offer) label() string {
	switch {
	case o.key != "":
		return o.Name + ", with the key in " + o.KeyEnv
	case len(o.served) > 0:
		return o.Name + ", which is running here with " + wording.List(o.served, 3)
	default:
		return o.Name
	}
}

// localPatience is how long a server on this machine has to say that it is there.
const localPatience = 500 * time.Millisecond

func (d dialogue) offerOf(p provider.Profile) offer {
	o := offer{Profile: p, local: strings.HasPrefix(p.BaseURL, "http://127.0.0.1:")}
	if p.API == "ollama" {
		o.BaseURL = ollama.URL(d.cfg.Getenv("OLLAMA_HOST"))
	}
	return o
}

// offers lists the services, those at hand first. A local server that is not running is left out.
func (d dialogue) offers(ctx context.Context) []offer {
	offers := make([]offer, len(provider.Presets))
	var probing sync.WaitGroup
	for i, preset := range provider.Presets {
		offers[i] = d.offerOf(preset)
		if o := &offers[i]; o.local {
			probing.Go(func() { o.served = d.models.Served(ctx, o.Profile, "", localPatience) })
		} else {
			o.key = strings.TrimSpace(d.cfg.Getenv(preset.KeyEnv))
		}
	}
	probing.Wait()
	found := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !o.atHand() })
	others := slices.DeleteFunc(offers, func(o offer) bool { return o.atHand() || o.local || o.BaseURL == "" })
	return append(found, others...)
}

// named gives the service that the user has named, at their URL if they gave one. Its key is always asked
// for, so that one from the environment never goes to a URL that is not its service's.
func (d dialogue) named() (offer, error) {
	var names []string
	for _, preset := range provider.Presets {
		names = append(names, preset.Name)
	}
	o := offer{Profile: provider.Profile{Name: cmp.Or(d.Service, "custom"), API: "openai"}}
	if i := slices.Index(names, strings.ToLower(d.Service)); i >= 0 {
		o = d.offerOf(provider.Presets[i])
	} else if d.BaseURL == "" { // what was typed may be a key, so it is not repeated
		return o, fmt.Errorf("that is none of the services %s; for another, give --base-url", strings.Join(names, ", "))
	}
	o.BaseURL = cmp.Or(d.BaseURL, o.BaseURL)
	return o, o.Check()
}
