// Package login sets up a first model: it finds what is at hand or asks, tests the result, and saves it as a profile.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/wording"
)

// Console is the user.
type Console interface {
	Say(text string)
	// Ask gives a line that the user types. A secret one is not shown.
	Ask(ctx context.Context, question string, secret bool) (string, error)
	// Attended reports whether a person is there, who can be asked again.
	Attended() bool
}

// Request is what the command line has settled already. Any field may be empty.
type Request struct {
	Service, BaseURL, Model string
	// InFile keeps the key in a file, even where there is a keyring.
	InFile bool
}

// ErrSkipped means that the user chose to set nothing up.
var ErrSkipped = errors.New("nothing was set up")

const (
	// listPatience is how long a service has to list its models, and tryPatience a model to answer, which may first be loaded.
	listPatience = 10 * time.Second
	tryPatience  = 2 * time.Minute
	mostTries    = 3
	mostListed   = 20
)

type dialogue struct {
	Request
	Console
	cfg    *config.Config
	models *provider.Set
}

// Run saves a profile that has been seen to work, and makes it the default. If it fails, nothing has changed.
func Run(ctx context.Context, cfg *config.Config, console Console, request Request) error {
	d := dialogue{request, console, cfg, provider.New(cfg)}
	o, err := d.chooseService(ctx)
	if err != nil {
		return err
	}
	var key string
	for try := 1; ; try++ {
		if key, err = d.prove(ctx, &o); err == nil {
			break
		}
		refusal, answered := errors.AsType[*llm.Error](err)
		if !answered || refusal.Status != 401 || !d.Attended() || try == mostTries || o.local {
			return fmt.Errorf("%w\nNothing was saved", err)
		}
		d.Say(o.Name + " did not accept that key.")
		o.key = ""
	}
	return d.save(ctx, o, key)
}

func (d dialogue) chooseService(ctx context.Context) (offer, error) {
	if d.Service != "" || d.BaseURL != "" {
		return d.named()
	}
	if !d.Attended() {
		return offer{}, errors.New("without a terminal, name the service and give its key on stdin: lathe login anthropic <key.txt")
	}
	offers := d.offers(ctx)
	var labels []string
	for _, o := range offers {
		labels = append(labels, o.label())
	}
	d.Say("Which service is lathe to use?")
	i, typed, err := d.pick(ctx, append(labels, "another server, by its URL"), "Its number or name, or q for none")
	switch {
	case err != nil:
		return offer{}, err
	case typed == "q":
		return offer{}, ErrSkipped
	case i == len(offers):
		if d.BaseURL, err = d.Ask(ctx, "The URL of a server with OpenAI's API: ", false); err != nil {
			return offer{}, err
		}
	case i >= 0:
		return offers[i], nil
	default:
		d.Service = typed
	}
	return d.named()
}

// pick shows a numbered list, and gives the index that was chosen, or -1 and what was typed instead.
func (d dialogue) pick(ctx context.Context, labels []string, question string) (index int, typed string, err error) {
	for i, label := range labels {
		d.Say(fmt.Sprintf("%3d  %s", i+1, label))
	}
	for {
		if typed, err = d.Ask(ctx, question+" [1]: ", false); err != nil {
			return -1, "", err
		}
		if strings.Trim(typed, "0123456789") != "" {
			return -1, typed, nil
		}
		if n, _ := strconv.Atoi(cmp.Or(typed, "1")); n >= 1 && n <= len(labels) {
			return n - 1, "", nil
		}
	}
}

// prove gets a key and a model for the offer, and tries them.
func (d dialogue) prove(ctx context.Context, o *offer) (key string, err error) {
	key = o.key
	if key == "" && !o.local {
		if key, err = d.Ask(ctx, "Paste the key for "+o.Name+" (it is not shown): ", true); err != nil {
			return "", err
		}
		key = strings.Trim(key, `"'`)
		if key == "" && o.KeyEnv != "" {
			return "", errors.New("no key was given")
		}
	}
	if o.Model, err = d.chooseModel(ctx, *o, key); err != nil {
		return "", err
	}
	d.Say("Trying " + o.Model + "…")
	ctx, cancel := context.WithTimeout(ctx, tryPatience)
	defer cancel()
	err = d.models.Try(ctx, o.Profile, key)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		failure.Advice = "" // it is about settings, of which there are none yet
	}
	return key, err
}

func (d dialogue) chooseModel(ctx context.Context, o offer, key string) (string, error) {
	if d.Model != "" {
		return d.Model, nil
	}
	var preferred string
	if _, err := d.cfg.Get("model", &preferred); err == nil && preferred != "" && o.Name == "anthropic" {
		return preferred, nil // a profile's model would otherwise override it
	}
	if o.Model != "" {
		return o.Model, nil
	}
	served := d.models.Served(ctx, o.Profile, key, listPatience)
	switch {
	case len(served) == 1:
		return served[0], nil
	case !d.Attended():
		return "", errors.New(strings.TrimSuffix("name a model with --model: "+wording.List(served, mostListed), ": "))
	case len(served) == 0:
		return d.Ask(ctx, "The server lists no models. The id of one: ", false)
	}
	d.Say(fmt.Sprintf("It has %s.", wording.Count(len(served), "model")))
	i, typed, err := d.pick(ctx, served[:min(len(served), mostListed)], "A number, or the id of any")
	if i >= 0 {
		typed = served[i]
	}
	return typed, err
}

func (d dialogue) save(ctx context.Context, o offer, key string) (err error) {
	p, where := o.Profile, ""
	if o.key != "" {
		where = " Its key stays in " + p.KeyEnv + "."
	} else {
		p.KeyEnv = ""
		if key != "" {
			if where, err = keep(ctx, d.cfg, &p, key, d.InFile); err != nil {
				return err
			}
			where = " Its key is in " + where + "."
		}
	}
	if err := errors.Join(provider.Save(d.cfg.Dirs, p), provider.Activate(d.cfg.Dirs, p.Name)); err != nil {
		return err
	}
	d.Say(fmt.Sprintf("It works. lathe now uses %s, as the profile %s.%s", p.Model, p.Name, where))
	return nil
}

// Logout deletes a profile, the active one if name is empty, and any key that Run kept for it. It gives the name.
func Logout(ctx context.Context, cfg *config.Config, name string) (string, error) {
	if name == "" {
		if _, err := cfg.Get("provider", &name); err != nil || name == "" {
			return "", cmp.Or(err, errors.New("no profile is in use; `lathe provider list` shows them"))
		}
	}
	profiles, err := provider.New(cfg).Profiles()
	if i := slices.IndexFunc(profiles, func(p provider.Profile) bool { return p.Name == name }); i >= 0 {
		err = forget(ctx, cfg, profiles[i])
	}
	if err != nil {
		return name, err
	}
	return name, provider.Remove(cfg.Dirs, name)
}
