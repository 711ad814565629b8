package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// OAuth is an entry's "oauth" key. With none of it, lathe registers itself with the server.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	// ClientMetadataURL names a client ID metadata document that the user hosts.
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	CallbackPort      int    `json:"callbackPort,omitzero"`
}

// signInTime is how long the user has in the browser.
const signInTime = 5 * time.Minute

var errSignIn = errors.New("a sign-in is needed")

// grant is what a sign-in gave. It is kept in an owner-only file, named for the server's URL.
type grant struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        *oauth2.Token    `json:"token"`
	// Resource is the server's name for itself, which the token is bound to.
	Resource string `json:"resource,omitempty"`
}

func (s *server) grantFile(address string) string {
	return filepath.Join(s.hub.Settings.Config().Dirs.State, "mcp", fmt.Sprintf("%x.json", sha256.Sum256([]byte(address))))
}

// SignOut forgets a server's tokens.
func (h *Hub) SignOut(name string) error {
	s := h.named(name)
	if s == nil {
		return h.noSuch(name)
	}
	if err := os.Remove(s.grantFile(s.expand(s.URL))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// authorizer implements auth.OAuthHandler. It opens a browser only for a user who is there to use it.
type authorizer struct {
	*server
	file   string
	client *http.Client

	mu sync.Mutex
	// tries is how many more times the browser may be opened.
	tries int
	flow  *auth.AuthorizationCodeHandler
	// redirect is the address that the flow was registered with.
	redirect string

	tokens sync.Mutex
	saved  grant
	masked string
}

func newAuthorizer(s *server, address string, client *http.Client, signIn bool) *authorizer {
	a := &authorizer{server: s, file: s.grantFile(address), client: client}
	if signIn {
		a.tries = 3
	}
	return a
}

func (a *authorizer) TokenSource(context.Context) (oauth2.TokenSource, error) {
	a.tokens.Lock()
	defer a.tokens.Unlock()
	if !a.saved.Token.Valid() { // another lathe may have signed in, or renewed it
		if data, err := os.ReadFile(a.file); err == nil {
			_ = json.Unmarshal(data, &a.saved) // a damaged file means signing in again
		}
	}
	if a.saved.Token != nil && !a.saved.Token.Valid() {
		a.renew()
	}
	if !a.saved.Token.Valid() {
		return nil, nil
	}
	if token := a.saved.Token; token.AccessToken != a.masked {
		a.masked = token.AccessToken
		a.hub.Secret(token.AccessToken)
		a.hub.Secret(token.RefreshToken)
	}
	return oauth2.StaticTokenSource(a.saved.Token), nil
}

// renew uses the refresh token, and reports whether that worked. The caller holds tokens.
func (a *authorizer) renew() bool {
	g := a.saved
	if g.Token == nil || g.Token.RefreshToken == "" {
		return false
	}
	cfg := oauth2.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle}}
	ctx := context.WithValue(a.hub.life, oauth2.HTTPClient, a.client)
	// MCP wants the resource named again. Of the library's requests, only this kind takes more parameters.
	naming := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {cmp.Or(g.Resource, a.expand(a.URL))}},
	}
	token, err := naming.Token(ctx)
	if _, refused := errors.AsType[*oauth2.RetrieveError](err); refused { // Entra does not take the parameter
		token, err = cfg.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	}
	if err == nil {
		a.save(&cfg, token)
	}
	return err == nil
}

func (a *authorizer) save(cfg *oauth2.Config, token *oauth2.Token) {
	a.saved = grant{1, cfg.ClientID, cfg.ClientSecret, cfg.Endpoint.TokenURL, cfg.Endpoint.AuthStyle, token, a.saved.Resource}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(a.file), 0o700), textfile.Write(a.file, llm.JSON(a.saved), 0o600)); err != nil {
		a.hub.Notice(fmt.Sprintf("The sign-in to %s holds for this session only: %v", a.Name, err))
	}
}

func (a *authorizer) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer func() { _ = response.Body.Close() }()
	a.mu.Lock()
	defer a.mu.Unlock()
	if response.StatusCode == http.StatusForbidden && !strings.Contains(response.Header.Get("Www-Authenticate"), "insufficient_scope") {
		return errors.New("the server answered " + response.Status)
	}
	a.tokens.Lock()
	renewed := response.StatusCode == http.StatusUnauthorized && a.tries == 0 && a.renew()
	a.tokens.Unlock()
	if renewed {
		return nil
	}
	// A session that needs more than it was given may ask for it, if a person is there.
	if a.tries == 0 && (a.hub.Ask == nil || a.standing().state != Connected) {
		return errSignIn
	}
	a.tries = max(a.tries-1, 0)
	if a.flow == nil {
		if err := a.prepare(); err != nil {
			return err
		}
	}
	return a.flow.Authorize(ctx, request, response)
}

func (a *authorizer) prepare() error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", a.OAuth.CallbackPort))
	if err != nil {
		return err
	}
	a.redirect = listener.Addr().String()
	callback := fmt.Sprintf("http://localhost:%d/callback", listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close() // it is opened again for each visit to the browser
	c := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback, AuthorizationCodeFetcher: a.visit, Client: a.client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "lathe", RedirectURIs: []string{callback}, GrantTypes: []string{"authorization_code", "refresh_token"},
		}},
		NewTokenSource: func(_ context.Context, cfg *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			a.tokens.Lock()
			defer a.tokens.Unlock()
			a.save(cfg, token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if a.OAuth.ClientID != "" {
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.expand(a.OAuth.ClientID)}
		if secret := a.expand(a.OAuth.ClientSecret); secret != "" {
			c.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
	} else if a.OAuth.ClientMetadataURL != "" {
		c.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: a.OAuth.ClientMetadataURL}
	}
	a.flow, err = auth.NewAuthorizationCodeHandler(c)
	return err
}

// visit sends the user to the authorization page, and waits for the browser to come back.
func (a *authorizer) visit(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, fmt.Errorf("the server's sign-in page %q is not a web address", args.URL)
	}
	a.tokens.Lock()
	a.saved.Resource = page.Query().Get("resource")
	a.tokens.Unlock()
	listener, err := net.Listen("tcp", a.redirect)
	if err != nil {
		return nil, err
	}
	returned := make(chan url.Values, 1)
	site := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != page.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to lathe.")
		select {
		case returned <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = site.Serve(listener) }()
	defer func() {
		leaving, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_ = site.Shutdown(leaving)
	}()

	a.hub.Notice(fmt.Sprintf("Sign in to %s in your browser. If none opens, visit %s", a.Name, args.URL))
	if browser := strings.Fields(a.hub.Settings.Getenv("BROWSER")); len(browser) > 0 {
		_, _ = a.hub.Supervisor.Start(proc.Command{Argv: append(browser, args.URL)}) // the notice has the address
	} else {
		a.hub.Supervisor.Browse(args.URL)
	}
	select {
	case query := <-returned:
		if query.Has("error") {
			return nil, fmt.Errorf("the sign-in was refused: %s", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-time.After(signInTime):
		return nil, fmt.Errorf("nobody signed in within %s", signInTime)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
