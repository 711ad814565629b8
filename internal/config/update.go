package config

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Update edits a settings file under a lock, making it if need be. Readers see
// the old content or the new. A file that does not parse is left as it is.
func Update(path string, change func(map[string]json.RawMessage) error) error {
	lock := disk.NewLock(path + ".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }()

	data, err := readText(path)
	if err != nil && !absent(err) {
		return err
	}
	settings, err := parse(path, data)
	if err != nil {
		return fmt.Errorf("%w; the file was left as it is", err)
	}
	if settings.raw == nil {
		settings.raw = map[string]json.RawMessage{}
	}
	if err := change(settings.raw); err != nil {
		return err
	}
	encoded, err := readable(settings.raw)
	if err != nil {
		return err
	}
	if err := textfile.Write(path, encoded, 0o600); err != nil {
		return fmt.Errorf("save %s: %w; the file was left as it is", path, err)
	}
	return nil
}

// UpdateRules edits one list of rules in a settings file: "allow", "ask" or "deny".
func UpdateRules(path, behavior string, change func([]string) []string) error {
	return updatePermissions(path, func(permissions map[string]any) {
		rules := []string{}
		old, _ := permissions[behavior].([]any)
		for _, rule := range old {
			rules = append(rules, fmt.Sprint(rule))
		}
		permissions[behavior] = change(rules)
	})
}

// SaveMode sets the mode to start in.
func SaveMode(path, mode string) error {
	return updatePermissions(path, func(permissions map[string]any) { permissions["defaultMode"] = mode })
}

func updatePermissions(path string, change func(map[string]any)) error {
	return Update(path, func(settings map[string]json.RawMessage) error {
		var permissions map[string]any
		if raw, ok := settings["permissions"]; ok {
			if err := json.Unmarshal(raw, &permissions); err != nil {
				return err
			}
		}
		if permissions == nil {
			permissions = map[string]any{}
		}
		change(permissions)
		encoded, err := readable(permissions)
		settings["permissions"] = encoded
		return err
	})
}

// readable encodes a value for a file that people read. Rules hold ">" and "&", which stay as they are.
func readable(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
