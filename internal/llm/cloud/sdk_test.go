package cloud_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/aws"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/foundry"
	"github.com/anthropics/anthropic-sdk-go/v2/googlecloud"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/llm/llmtest"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/filepath"
)

// TestRequestsAreThoseOfTheOfficialSDK sends one request to each cloud by lathe
// and one by Anthropic's SDK, and compares where they go, how they are authorised and what their bodies hold.
func TestRequestsAreThoseOfTheOfficialSDK(t *testing.T) {
	if !llmtest.OnLoopbackAlone(t) {
		return
	}
	dir := t.TempDir()
	google := `{"type":"authorized_user","client_id":"id","client_secret":"dummy","refresh_token":"dummy"}`
	if err := os.WriteFile(filepath.Join(dir, "google.json"), []byte(google), 0o600); err != nil {
		t.Fatal(err)
	}
	variables := map[string]string{
		"AWS_REGION": "us-west-2", "AWS_ACCESS_KEY_ID": "AKIDDUMMY", "AWS_SECRET_ACCESS_KEY": "dummy", "ANTHROPIC_AWS_WORKSPACE_ID": "w",
		"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(dir, "google.json"), "ANTHROPIC_VERTEX_PROJECT_ID": "p", "CLOUD_ML_REGION": "europe-west1",
		"ANTHROPIC_GOOGLE_CLOUD_PROJECT": "p", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID": "w",
		"ANTHROPIC_FOUNDRY_RESOURCE": "r", "ANTHROPIC_FOUNDRY_API_KEY": "dummy-key",
	}
	ctx, internet := t.Context(), newInternet(t)
	t.Setenv("HTTPS_PROXY", internet.proxy)
	t.Setenv("SSL_CERT_FILE", internet.authority)
	for _, c := range []struct {
		cloud, model string
		messages     func() *sdk.MessageService
	}{
		{"BEDROCK", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", viaOption(func() option.RequestOption { return bedrock.WithLoadDefaultConfig(ctx) })},
		{"BEDROCK", "arn:aws:bedrock:us-west-2:1:application-inference-profile/x", viaOption(func() option.RequestOption { return bedrock.WithLoadDefaultConfig(ctx) })},
		{"VERTEX", "claude-haiku-4-5@20251001", viaOption(func() option.RequestOption { return vertex.WithGoogleAuth(ctx, "europe-west1", "p") })},
		{"MANTLE", "anthropic.claude-opus-5-6", func() *sdk.MessageService {
			return &must(bedrock.NewMantleClient(ctx, bedrock.MantleClientConfig{})).Messages
		}},
		{"ANTHROPIC_AWS", "claude-opus-5-6", func() *sdk.MessageService { return &must(aws.NewClient(ctx, aws.ClientConfig{})).Messages }},
		{"ANTHROPIC_GOOGLE_CLOUD", "claude-opus-5-6", func() *sdk.MessageService {
			return &must(googlecloud.NewClient(ctx, googlecloud.ClientConfig{})).Messages
		}},
		{"FOUNDRY", "claude-opus-5-6", func() *sdk.MessageService { return &must(foundry.NewClient(foundry.ClientConfig{})).Messages }},
	} {
		t.Run(c.cloud, func(t *testing.T) {
			internet.seen = nil
			// lathe goes first, while the variables are in its settings alone.
			env := maps.Clone(variables)
			env["CLAUDE_CODE_USE_"+c.cloud], env["MAX_THINKING_TOKENS"] = "1", "0"
			env["HTTPS_PROXY"], env["NODE_EXTRA_CA_CERTS"] = internet.proxy, internet.authority
			dirs := config.Dirs{Home: dir, Root: dir, Claude: dir, Managed: dir, Config: dir, State: dir, Cache: dir}
			cfg := must(config.Load(dirs, config.Options{Settings: string(llm.JSON(map[string]any{"env": env}))}))
			client := must(provider.New(cfg).Connect(c.model))
			client.DefaultEffort = ""
			hello := []*llm.Message{{Role: llm.User, Blocks: []llm.Block{llm.Text("hello")}}}
			_, _ = client.Send(ctx, &llm.Request{Params: llm.Params{MaxTokens: 100}, Messages: hello}, llm.Observer{})

			for name, value := range variables {
				t.Setenv(name, value)
			}
			_ = c.messages().NewStreaming(ctx, sdk.MessageNewParams{
				Model: c.model, MaxTokens: 100, Messages: []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock("hello"))},
			}).Close()
			if len(internet.seen) != 2 || internet.seen[0] != internet.seen[1] {
				t.Errorf("lathe's request, and then the SDK's:\n%s", strings.Join(internet.seen, "\n"))
			}
		})
	}
}

func viaOption(make func() option.RequestOption) func() *sdk.MessageService {
	return func() *sdk.MessageService { return new(sdk.NewClient(make()).Messages) }
}

// TestEntraIsAskedWhenThereIsNoKey follows a service principal's sign-in through to the request.
func TestEntraIsAskedWhenThereIsNoKey(t *testing.T) {
	if !llmtest.OnLoopbackAlone(t) {
		return
	}
	dir, internet := t.TempDir(), newInternet(t)
	settings := llm.JSON(map[string]any{"env": map[string]string{
		"AZURE_OPENAI_ENDPOINT": "https://r.services.ai.azure.com", "AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "id", "AZURE_CLIENT_SECRET": "dummy",
		"HTTPS_PROXY": internet.proxy, "NODE_EXTRA_CA_CERTS": internet.authority,
	}})
	dirs := config.Dirs{Home: dir, Root: dir, Claude: dir, Managed: dir, Config: dir, State: dir, Cache: dir}
	models := provider.New(must(config.Load(dirs, config.Options{Settings: string(settings)})))
	var secrets []string
	models.Watch(func(key string) { secrets = append(secrets, key) })
	_, err := must(models.Connect("azure/mine")).Send(t.Context(), &llm.Request{}, llm.Observer{})
	const want = "r.services.ai.azure.com/openai/v1/responses Bearer " + fetchedToken
	if len(internet.seen) != 1 || !strings.HasPrefix(internet.seen[0], want) || len(secrets) != 1 || secrets[0] != fetchedToken {
		t.Errorf("it sent %q, masked %q, and ended with %v", internet.seen, secrets, err)
	}
}
