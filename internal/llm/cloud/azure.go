package cloud

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/openai"
)

func locateFoundry(getenv Getenv, model string) (Place, error) {
	resource, base := getenv("ANTHROPIC_FOUNDRY_RESOURCE"), getenv("ANTHROPIC_FOUNDRY_BASE_URL")
	if (resource == "") == (base == "") {
		return Place{}, errors.New("exactly one of ANTHROPIC_FOUNDRY_RESOURCE and ANTHROPIC_FOUNDRY_BASE_URL must be set")
	}
	place := Place{API: anthropic.API{}, Model: model, KeyHeader: "Authorization"}
	place.URL = baseURL(getenv, "ANTHROPIC_FOUNDRY_BASE_URL", "https://"+resource+".services.ai.azure.com/anthropic")
	place.KeyVariable = getenv.firstSet("ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY")
	if place.KeyVariable == "ANTHROPIC_FOUNDRY_API_KEY" {
		place.KeyHeader = "X-Api-Key"
	}
	if !getenv.IsOn("CLAUDE_CODE_SKIP_FOUNDRY_AUTH") {
		place.Chain = entraChain()
	}
	return place, nil
}

// AzureOpenAI gives the place of OpenAI's models at an Azure resource's endpoint. A model's name there is that of its deployment.
func AzureOpenAI(endpoint string) Place {
	base, query, hasQuery := strings.Cut(endpoint, "?")
	base, _, _ = strings.Cut(strings.TrimRight(base, "/")+"/", "/openai/")
	place := Place{API: openai.Responses{}, URL: strings.TrimRight(base, "/") + "/openai/v1", KeyHeader: "Api-Key", Chain: entraChain()}
	if hasQuery {
		place.URL += "?" + query
	}
	return place
}

func entraChain() *Chain { return &Chain{Name: "your Azure sign-in", Open: entraToken} }

func entraToken(host Host) llm.Authorizer {
	load := lazily(func(context.Context) (credential *azidentity.DefaultAzureCredential, err error) {
		options := &azidentity.DefaultAzureCredentialOptions{ClientOptions: azcore.ClientOptions{Transport: host.client()}}
		host.withVariables(func() { credential, err = azidentity.NewDefaultAzureCredential(options) }, "AZURE")
		return credential, err
	})
	// The token is kept here, since the step of the chain that runs az keeps none.
	var mu sync.Mutex
	var token azcore.AccessToken
	return func(req *http.Request, _ [][]byte, stale bool) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if stale || time.Until(token.ExpiresOn) < 2*time.Minute {
			credential, err := load(req.Context(), stale)
			if err == nil {
				token, err = credential.GetToken(req.Context(), policy.TokenRequestOptions{Scopes: []string{"https://ai.azure.com/.default"}})
			}
			if err != nil {
				return "", noCredentials("Azure", err, "Run `az login`, or set the service's API key")
			}
			host.Secret(token.Token)
		}
		req.Header.Set("Authorization", "Bearer "+token.Token)
		return token.Token, nil
	}
}
