package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
)

// Vertex is the Messages API as Vertex AI carries it: the model is in the path.
type Vertex struct{ anthropic.API }

// Name implements llm.API.
func (Vertex) Name() string { return "vertex" }

// Encode implements llm.API.
func (Vertex) Encode(req *llm.Request) llm.Wire {
	wire := llm.Wire{
		Path: "/publishers/anthropic/models/" + url.PathEscape(req.Model) + ":streamRawPredict",
		Body: anthropic.Body(req, anthropic.Envelope{Version: "vertex-2023-10-16"}, true),
	}
	if req.Purpose == llm.ForSearch {
		wire.Header = http.Header{"Anthropic-Beta": {"web-search-2025-03-05"}}
	}
	return wire
}

func vertexAlias(_ Getenv, line string) string {
	if line == "haiku" {
		return "claude-haiku-4-5"
	}
	return ""
}

func locateVertex(getenv Getenv, model string) (Place, error) {
	project, err := getenv.required("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")
	location := vertexLocation(getenv, model)
	host := location + "-aiplatform.googleapis.com"
	switch location {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu":
		host = "aiplatform." + location + ".rep.googleapis.com"
	}
	if name, date := splitSnapshot(model); date != "" {
		model = name + "@" + date
	}
	base := baseURL(getenv, "ANTHROPIC_VERTEX_BASE_URL", "https://"+host+"/v1")
	place := Place{API: Vertex{}, Model: model, URL: fmt.Sprintf("%s/projects/%s/locations/%s", base, project, location)}
	if !getenv.IsOn("CLAUDE_CODE_SKIP_VERTEX_AUTH") {
		place.Chain = googleChain()
	}
	return place, err
}

// vertexLocation honours a model's own variable, which for claude-opus-5-6
// is VERTEX_REGION_CLAUDE_5_6_OPUS or VERTEX_REGION_CLAUDE_OPUS_5_6.
func vertexLocation(getenv Getenv, model string) string {
	name, _, _ := strings.Cut(model, "@")
	name, _ = splitSnapshot(name)
	name = strings.ToUpper(strings.ReplaceAll(strings.TrimPrefix(name, "claude-"), "-", "_"))
	line, version, _ := strings.Cut(name, "_")
	const prefix = "VERTEX_REGION_CLAUDE_"
	return cmp.Or(getenv(prefix+version+"_"+line), getenv(prefix+name), getenv("CLOUD_ML_REGION"), "us-east5")
}

func locateAnthropicOnGoogle(getenv Getenv, model string) (Place, error) {
	place := Place{API: anthropic.API{}, Model: model, URL: baseURL(getenv, "ANTHROPIC_GOOGLE_CLOUD_BASE_URL", "")}
	if !getenv.IsOn("CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_CLOUD_AUTH") {
		place.Chain = googleChain()
	}
	if place.URL != "" {
		return place, nil
	}
	project, noProject := getenv.required("ANTHROPIC_GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT")
	workspace, noWorkspace := getenv.required("ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID")
	location := cmp.Or(getenv("ANTHROPIC_GOOGLE_CLOUD_LOCATION"), "global")
	place.URL = fmt.Sprintf("https://claude.googleapis.com/v1/projects/%s/locations/%s/workspaces/%s/invoke", project, location, workspace)
	return place, errors.Join(noProject, noWorkspace)
}

func googleChain() *Chain { return &Chain{Name: "your Google default credentials", Open: googleToken} }

func googleToken(host Host) llm.Authorizer {
	load := lazily(func(context.Context) (credentials *google.Credentials, err error) {
		// The library renews its token with this context, long after the first request has ended.
		lasting := context.WithValue(context.Background(), oauth2.HTTPClient, host.client())
		host.withVariables(func() {
			credentials, err = google.FindDefaultCredentials(lasting, "https://www.googleapis.com/auth/cloud-platform")
		}, "GOOGLE", "GCE")
		return credentials, err
	})
	return func(req *http.Request, _ [][]byte, stale bool) (string, error) {
		var token *oauth2.Token
		credentials, err := load(req.Context(), stale)
		if err == nil {
			token, err = credentials.TokenSource.Token()
		}
		if err != nil {
			return "", noCredentials("Google", err, "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS")
		}
		host.Secret(token.AccessToken)
		token.SetAuthHeader(req)
		if project := gjson.GetBytes(credentials.JSON, "quota_project_id").Str; project != "" {
			req.Header.Set("X-Goog-User-Project", project)
		}
		return token.AccessToken, nil
	}
}
