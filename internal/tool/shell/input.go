package shell

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/sys/console"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool"
)

//go:embed input.md
var inputDescription string

const inputSchema = `{"type": "object", "properties": {"bash_id": {"type": "string"}, "text": {"type": "string"}}, "required": ["bash_id", "text"]}`

// inputPatience is how long a program may work on some input before its screen is given anyway.
const inputPatience = 30 * time.Second

type inputArgs struct {
	ID   string `json:"bash_id"`
	Text string `json:"text"`
}

func (s *Shell) inputTool() *tool.Tool {
	// What is typed may be a command, so the hooks that watch Bash see it as one.
	asCommand := func(input json.RawMessage) json.RawMessage {
		restated, _ := sjson.SetBytes(input, "command", gjson.GetBytes(input, "text").String())
		return restated
	}
	traits := tool.Traits{Does: tool.Run, ComesWith: "Bash", Needs: []string{"Bash"}, CountsAs: "Bash", Restate: asCommand, Optional: true}
	return tool.New("BashInput", inputDescription, inputSchema, s.prepareInput).With(traits)
}

func (s *Shell) prepareInput(a inputArgs) (tool.Call, error) {
	j, err := s.find(a.ID)
	switch {
	case err != nil:
		return tool.Call{}, err
	case !j.hasScreen():
		return tool.Call{}, fmt.Errorf("%s has no terminal; stop it and run it again with tty", a.ID)
	case j.ended():
		return tool.Call{}, fmt.Errorf("%s has ended (%s), so nothing was typed; BashOutput has its last screen", a.ID, j.state())
	case j.terminal.wouldCut(a.Text):
		return tool.Call{}, fmt.Errorf("the terminal would cut a line at %d bytes, so nothing was typed; give the program a file instead", console.LongestLine)
	}
	call := s.jobCall(a.ID, nil, func(ctx context.Context, j *job, g tool.Grant) error {
		if err := j.terminal.typeIn(a.Text); err != nil {
			return fmt.Errorf("%s did not take all of the input: %w", a.ID, err)
		}
		if s.await(ctx, j, inputPatience, g) == exited {
			j.awaitEnd()
		}
		return nil
	})
	call.Title = a.ID + " " + title(strings.Trim(fmt.Sprintf("%q", a.Text), `"`))
	// The first effect is what front ends take the call for, and they show a command's output.
	call.Effects = slices.Insert(call.Effects, 0, tool.Effect{
		Action: tool.Run, Target: j.terminal.lineWith(a.Text), Dir: j.dir, Shell: s.User, PowerShell: usershell.IsPowerShell(),
		Into: &tool.Program{Command: j.command, Sandboxed: j.sandboxed},
	})
	return call, nil
}
