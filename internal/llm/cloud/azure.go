package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/openai"
)

func locateFoundry(getenv Getenv, model string) (Place, error) {
	resource := getenv("ANTHROPIC_FOUNDRY_RESOURCE")
	base := getenv("ANTHROPIC_FOUNDRY_BASE_URL")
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

const entraScope = "https://ai.azure.com/.default"

// entraToken signs in as the application that the variables name, or else asks Azure's own
// command. Azure's library does no more for a user, and adds 0.3 ms and 1.8 MB to every start of lathe.
func entraToken(host Host) llm.Authorizer {
	load := lazily(func(context.Context) (oauth2.TokenSource, error) {
		return oauth2.ReuseTokenSource(nil, entra{host}), nil
	})
	return func(req *http.Request, _ [][]byte, stale bool) (string, error) {
		source, _ := load(req.Context(), stale)
		token, err := source.Token()
		if err != nil {
			return "", noCredentials("Azure", err, "Run `az login`, or set the service's API key")
		}
		host.Secret(token.AccessToken)
		token.SetAuthHeader(req)
		return token.AccessToken, nil
	}
}

// entra implements oauth2.TokenSource.
type entra struct{ Host }

func (e entra) Token() (*oauth2.Token, error) {
	secret := e.Getenv("AZURE_CLIENT_SECRET")
	assertionFile := e.Getenv("AZURE_FEDERATED_TOKEN_FILE")
	if secret == "" && assertionFile == "" {
		out, err := e.Run(context.Background(), "az account get-access-token --output json --scope "+entraScope)
		token := &oauth2.Token{AccessToken: gjson.Get(out, "accessToken").Str, Expiry: time.Unix(gjson.Get(out, "expires_on").Int(), 0)}
		if err == nil && token.AccessToken == "" {
			err = errors.New("az gave no token")
		}
		return token, err
	}
	authority := strings.TrimRight(cmp.Or(e.Getenv("AZURE_AUTHORITY_HOST"), "https://login.microsoftonline.com"), "/")
	application := clientcredentials.Config{
		ClientID: e.Getenv("AZURE_CLIENT_ID"), ClientSecret: secret, Scopes: []string{entraScope}, AuthStyle: oauth2.AuthStyleInParams,
		TokenURL: authority + "/" + url.PathEscape(e.Getenv("AZURE_TENANT_ID")) + "/oauth2/v2.0/token",
	}
	if secret == "" { // a workload identity
		assertion, err := os.ReadFile(assertionFile)
		if err != nil {
			return nil, err
		}
		application.EndpointParams = url.Values{
			"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {strings.TrimSpace(string(assertion))},
		}
	}
	return application.Token(context.WithValue(context.Background(), oauth2.HTTPClient, e.client()))
}
