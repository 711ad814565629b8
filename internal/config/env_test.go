package config

import (
	"testing"

	"lathe/internal/sys/filepath"
)

func TestATildeStartsAnyFolderOfAList(t *testing.T) {
	const and = string(filepath.ListSeparator)
	d := scratch(t, nil)
	cfg := mustLoad(t, d, Options{Settings: `{"env": {"TOOLS": "~/a` + and + `~/b"}}`})
	if got, want := cfg.Layers[0].Settings.Env["TOOLS"], d.Home+"/a"+and+d.Home+"/b"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
