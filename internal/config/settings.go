package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"lathe/internal/sys/textfile"
)

// Settings is one layer's content. Keys without a field here are reached
// through Config.Get and Config.All.
type Settings struct {
	Permissions Permissions       `json:"permissions,omitzero"`
	Sandbox     Sandbox           `json:"sandbox,omitzero"`
	Env         map[string]Scalar `json:"env,omitzero"`

	raw map[string]json.RawMessage
}

// Permissions is the "permissions" key.
type Permissions struct {
	Allow                 []string `json:"allow,omitempty"`
	Ask                   []string `json:"ask,omitempty"`
	Deny                  []string `json:"deny,omitempty"`
	AdditionalDirectories []string `json:"additionalDirectories,omitempty"`
	DefaultMode           string   `json:"defaultMode,omitempty"`
	DisableBypass         string   `json:"disableBypassPermissionsMode,omitempty"`
}

// Sandbox is the "sandbox" key.
type Sandbox struct {
	Enabled                  *bool    `json:"enabled,omitzero"`
	AllowUnsandboxedCommands *bool    `json:"allowUnsandboxedCommands,omitzero"`
	AutoAllowBash            *bool    `json:"autoAllowBashIfSandboxed,omitzero"`
	ExcludedCommands         []string `json:"excludedCommands,omitzero"`
	Filesystem               struct {
		AllowWrite []string `json:"allowWrite,omitzero"`
		AllowRead  []string `json:"allowRead,omitzero"`
		DenyWrite  []string `json:"denyWrite,omitzero"`
		DenyRead   []string `json:"denyRead,omitzero"`
	} `json:"filesystem,omitzero"`
	Network struct {
		AllowedDomains []string `json:"allowedDomains,omitzero"`
		DeniedDomains  []string `json:"deniedDomains,omitzero"`
	} `json:"network,omitzero"`
}

// Scalar is a variable's value, which people write as a string, a number or a boolean.
type Scalar string

// UnmarshalJSON keeps a number or a boolean as it was spelled.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"{[n`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// readText reads a file of configuration, honouring a byte-order mark.
func readText(path string) ([]byte, error) {
	data, _, err := textfile.Read(path, textfile.MaxText)
	return textfile.Unmark(data), err
}

// absent reports whether err only says that there is no such file.
func absent(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// parse reads settings. Its error names the file and the line.
func parse(path string, data []byte) (Settings, error) {
	s := Settings{raw: map[string]json.RawMessage{}}
	if len(bytes.TrimSpace(data)) == 0 {
		return s, nil
	}
	err := json.Unmarshal(data, &s.raw)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	var offset int64
	if err == nil {
		// The last of two keys would win, and the first's rules lapse in silence.
		if offset, err = findRepeat(json.NewDecoder(bytes.NewReader(data)), 2); err == nil {
			return s, nil
		}
	}
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = bad.Offset
	} else if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = bad.Offset
	}
	line := 1 + bytes.Count(data[:max(0, min(int(offset), len(data))-1)], []byte("\n"))
	return Settings{}, fmt.Errorf("%s:%d: %s", path, line, explain(err))
}

// findRepeat reads one valid value, and fails at a key that is set twice in its first few levels.
func findRepeat(d *json.Decoder, levels int) (offset int64, err error) {
	if levels == 0 {
		return 0, d.Decode(new(json.RawMessage))
	}
	first, _ := d.Token()
	if _, nested := first.(json.Delim); !nested {
		return 0, nil
	}
	seen := map[json.Token]bool{}
	for d.More() {
		if first == json.Delim('{') {
			key, _ := d.Token()
			if seen[key] {
				return d.InputOffset(), fmt.Errorf("%q is set twice", key)
			}
			seen[key] = true
		}
		if offset, err := findRepeat(d, levels-1); err != nil {
			return offset, err
		}
	}
	_, err = d.Token()
	return 0, err
}

// explain words a decoding error without Go's type names.
func explain(err error) string {
	bad, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return "not valid JSON: " + err.Error()
	} else if !ok {
		return err.Error()
	}
	want := "a number"
	switch bad.Type.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "a list"
	case reflect.Map, reflect.Struct:
		want = "an object"
	default:
	}
	return strings.TrimSpace(fmt.Sprintf("%s must be %s, not a JSON %s", bad.Field, want, bad.Value))
}

// CheckSettings says what would keep some JSON from being read as settings.
func CheckSettings(text string) error {
	_, err := parse("the settings", []byte(text))
	return err
}

func (s Settings) with(path string, objects []string) (Settings, error) {
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, s.raw)
	for _, object := range objects {
		replaceKeys(merged, object)
	}
	data, err := json.Marshal(merged)
	if err != nil {
		return s, err
	}
	return parse(path, data)
}

// restrictions is the part of s that can only make lathe more careful.
func (s Settings) restrictions() Settings {
	var restricted Settings
	restricted.Permissions.Ask = s.Permissions.Ask
	restricted.Permissions.Deny = s.Permissions.Deny
	restricted.Permissions.DisableBypass = s.Permissions.DisableBypass
	restricted.Sandbox.Filesystem.DenyRead = s.Sandbox.Filesystem.DenyRead
	restricted.Sandbox.Filesystem.DenyWrite = s.Sandbox.Filesystem.DenyWrite
	restricted.Sandbox.Network.DeniedDomains = s.Sandbox.Network.DeniedDomains
	return restricted
}

// powers names the keys of s that go beyond restrictions.
func (s Settings) powers() []string {
	var keys []string
	if len(s.Permissions.Allow) > 0 {
		keys = append(keys, "allow rules")
	}
	if len(s.Permissions.AdditionalDirectories) > 0 {
		keys = append(keys, "additionalDirectories")
	}
	if s.Permissions.DefaultMode != "" {
		keys = append(keys, "defaultMode")
	}
	for _, key := range slices.Sorted(maps.Keys(s.raw)) {
		if key != "permissions" && key != "$schema" && !slices.Contains([]string{"{}", "[]", "null"}, string(s.raw[key])) {
			keys = append(keys, key)
		}
	}
	return keys
}
