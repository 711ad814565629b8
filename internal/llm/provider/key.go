package provider

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/llm"
	"lathe/internal/llm/cloud"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// The headers that can carry a key.
const (
	bearer = "Authorization"
	apiKey = "X-Api-Key"
)

// Key is a route's credential: a value, or a command that prints one. With neither, none is sent.
type Key struct {
	Value
	Command string
	Headers []string
	// Chain, if set, finds a cloud's credentials when there is neither.
	Chain *cloud.Chain
}

// helperLife is how long the key from a helper command is used.
const helperLife = 5 * time.Minute

func (s *Set) authorize(c *llm.Client, k Key, transport *http.Transport) error {
	key := k.Value.Value
	if key == "" && k.Command == "" {
		if k.Chain != nil {
			c.Authorize = k.Chain.Open(cloud.Host{Transport: transport, Environ: s.cfg.Environ(), Getenv: s.getenv, Run: s.Run, Secret: s.use})
			c.Renewable = true
		}
		return nil
	}
	if key != "" {
		if err := checkKey(key, k.Source); err != nil {
			return err
		}
		s.use(key)
	}
	var mu sync.Mutex
	var fetched time.Time
	c.Renewable = k.Command != ""
	c.Authorize = func(req *http.Request, _ [][]byte, stale bool) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if k.Command != "" && (stale || time.Since(fetched) > helperLife) {
			out, err := s.Run(req.Context(), k.Command)
			if err != nil {
				return "", fmt.Errorf("%s failed: %w", k.Source, err)
			}
			if err := checkKey(strings.TrimSpace(out), k.Source); err != nil {
				return "", err
			}
			key = strings.TrimSpace(out)
			fetched = time.Now()
			s.use(key)
		}
		for _, header := range k.Headers {
			switch {
			case req.Header.Get(header) != "": // the user's own header stands
			case header == bearer:
				req.Header.Set(header, "Bearer "+key)
			default:
				req.Header.Set(header, key)
			}
		}
		return key, nil
	}
	return nil
}

func (s *Set) use(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key != "" && !slices.Contains(s.inUse, key) {
		s.inUse = append(s.inUse, key)
		s.watcher(key)
	}
}

// Watch tells of each key that is in use, and of each that comes into use later.
func (s *Set) Watch(watcher func(key string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = watcher
	for _, key := range s.inUse {
		watcher(key)
	}
}

func checkKey(key, source string) error {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("the key from %s is empty, or holds a line break or another character that no key has", source)
	}
	return nil
}

func readKeyFile(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	// On Windows every file has these bits, and its folder decides who may read it.
	if !filepath.OnWindows && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users can read the key in %s; run chmod 600 on it", path)
	}
	text, err := textfile.ReadText(path)
	return strings.TrimSpace(text), err
}

// keyVariables never reach a child, whether or not they are in use.
var keyVariables = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}

// Keys lists the configured credentials, in use or not, which no result may show.
func (s *Set) Keys() (keys []string) {
	names := slices.Concat([]string{"OPENAI_API_KEY"}, keyVariables, cloud.KeyVariables)
	profiles, _ := s.Profiles() // Connect reports a bad one
	for _, p := range profiles {
		names = append(names, p.KeyEnv)
		if p.KeyFile != "" {
			key, _ := readKeyFile(s.cfg.Dirs.ExpandHome(p.KeyFile)) // Connect reports a bad one
			keys = append(keys, key)
		}
	}
	for _, name := range names {
		keys = append(keys, s.variable(name).Value, strings.TrimSpace(os.Getenv(name)))
	}
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// Withheld reports whether an entry of the environment must be kept from children,
// as one that holds a key in use is. The setting passEnv names the variables that never are.
func (s *Set) Withheld(entry string) bool {
	s.mu.Lock()
	keys := s.inUse
	s.mu.Unlock()
	name, value, _ := strings.Cut(entry, "=")
	// A short key is a placeholder for a local server, and may well be a common word.
	if !slices.Contains(keyVariables, name) && name != "ANTHROPIC_CUSTOM_HEADERS" &&
		!slices.ContainsFunc(keys, func(key string) bool {
			return len(key) >= 12 && strings.Contains(value, key) || value == key && (strings.HasSuffix(name, "KEY") || strings.HasSuffix(name, "TOKEN"))
		}) {
		return false
	}
	var passed []string
	_, _ = s.cfg.Get("passEnv", &passed) // a bad value passes nothing on
	return !slices.Contains(passed, name)
}
