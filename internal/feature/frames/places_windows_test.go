package frames

import (
	"slices"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/tool/tooltest"
)

func TestPlacesWithDrivesAndBackslashes(t *testing.T) {
	for output, want := range map[string]place{
		`C:\x\a.go:12: undefined: y`:                        {`C:\x\a.go`, 12},
		"\tD:/x/a.go:12 +0x1d":                              {`D:/x/a.go`, 12},
		`.\pkg\a.go:12:3: undefined: y`:                     {`.\pkg\a.go`, 12},
		`src\a.ts(12,3): error TS2322`:                      {`src\a.ts`, 12},
		`    at run (c:\Users\First Last\my.app\a.js:12:3)`: {`c:\Users\First Last\my.app\a.js`, 12},
		`   at Shop.Run() in C:\x (old)\A.cs:line 12`:       {`C:\x (old)\A.cs`, 12},
		`  File "C:\x\a.py", line 12, in run`:               {`C:\x\a.py`, 12},
		`[ERROR] /C:/x/A.java:[12,3] cannot find symbol`:    {`C:/x/A.java`, 12},
	} {
		if got := placesIn(output + "\r\n"); !slices.Equal(got, []place{want}) {
			t.Errorf("%s: got %v, want %v", output, got, want)
		}
	}
}

func TestAPlaceWithBackslashesIsFound(t *testing.T) {
	k := tooltest.New(t, map[string]string{"src/pkg/a.go": "", "other/a.go": ""})
	want := k.Abs("src/pkg/a.go")
	f := finder{ws: k.Workspace, dir: k.Root, hidden: k.Grant.Hidden}
	for _, name := range []string{filepath.FromSlash(want), `.\src\pkg\a.go`, `pkg\a.go`} {
		if got := f.find(t.Context(), name); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
