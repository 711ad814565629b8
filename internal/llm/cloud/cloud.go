// Package cloud reaches models through the clouds, by the variables that Claude
// Code and the clouds' own tools use. Each cloud is a file here and a row of Routes.
// Nothing in it runs, and no credential is looked for, before the first request.
package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"lathe/internal/llm"
)

// Getenv gives a variable's value, from the settings or the shell.
type Getenv func(name string) string

// IsOn reads a variable as a switch.
func (getenv Getenv) IsOn(name string) bool {
	switch strings.ToLower(getenv(name)) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// firstSet gives the name of the first of these variables that is set, or "".
func (getenv Getenv) firstSet(names ...string) string {
	for _, name := range names {
		if getenv(name) != "" {
			return name
		}
	}
	return ""
}

// required gives the value of the first of these variables that is set.
func (getenv Getenv) required(names ...string) (string, error) {
	if name := getenv.firstSet(names...); name != "" {
		return getenv(name), nil
	}
	return "", fmt.Errorf("%s is not set", names[0])
}

// Route is one way to Claude.
type Route struct {
	// Switch is the variable that chooses it.
	Switch string
	// Locate says where a model is. The name is Anthropic's or the cloud's own.
	Locate func(getenv Getenv, model string) (Place, error)
	// Alias, if set, gives the model that sonnet, opus or haiku means where the newest is not served. Otherwise it gives "".
	Alias func(getenv Getenv, line string) string
}

// Routes are in the order in which Claude Code prefers them.
var Routes = []Route{
	{Switch: "CLAUDE_CODE_USE_BEDROCK", Locate: locateBedrock, Alias: bedrockAlias},
	{Switch: "CLAUDE_CODE_USE_FOUNDRY", Locate: locateFoundry},
	{Switch: "CLAUDE_CODE_USE_ANTHROPIC_AWS", Locate: locateAnthropicOnAWS},
	{Switch: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", Locate: locateAnthropicOnGoogle},
	{Switch: "CLAUDE_CODE_USE_MANTLE", Locate: locateMantle},
	{Switch: "CLAUDE_CODE_USE_VERTEX", Locate: locateVertex, Alias: vertexAlias},
}

// KeyVariables may hold a cloud's credential.
var KeyVariables = []string{
	"AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AZURE_OPENAI_API_KEY",
	"AZURE_CLIENT_SECRET",
}

// Place is where a model is on a cloud, and how to get in.
type Place struct {
	API llm.API
	URL string
	// Model is the cloud's name for it.
	Model  string
	Header http.Header
	// KeyVariable, if set, holds the key, which goes in KeyHeader.
	KeyVariable, KeyHeader string
	// Chain, if set, finds credentials when there is no key.
	Chain *Chain
}

// Chain is a cloud's own search for credentials.
type Chain struct {
	// Name says where they come from, for errors.
	Name string
	Open func(Host) llm.Authorizer
}

// Host is what a chain needs from lathe.
type Host struct {
	// Transport honours the user's proxy and private CAs.
	Transport *http.Transport
	// Environ is the environment with the settings' variables in it.
	Environ []string
	Getenv  Getenv
	// Run runs a command line, and gives its output.
	Run func(ctx context.Context, line string) (string, error)
	// Secret is told each credential that is fetched, so that it can be masked.
	Secret func(string)
}

// baseURL gives the URL in a variable, or else the cloud's own.
func baseURL(getenv Getenv, variable, own string) string {
	return strings.TrimRight(cmp.Or(getenv(variable), own), "/")
}

// snapshots are the dates that the clouds put in the names of older models.
var snapshots = map[string]string{"claude-haiku-4-5": "20251001", "claude-sonnet-4-5": "20250929", "claude-opus-4-5": "20251101"}

// splitSnapshot gives one of Anthropic's names without its date, and the date if the model has one.
func splitSnapshot(model string) (name, date string) {
	const size = len("20060102")
	if i := strings.LastIndex(model, "-20"); i >= 0 && len(model) == i+1+size {
		return model[:i], model[i+1:]
	}
	return model, snapshots[model]
}
