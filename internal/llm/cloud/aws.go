package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
)

func awsRegion(getenv Getenv) string {
	return cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), "us-east-1")
}

// geography is the start of the name of a model that may be served from any region in one part of the world.
func geography(getenv Getenv) string {
	if prefix := getenv("ANTHROPIC_BEDROCK_REGION_PREFIX"); prefix != "" {
		return strings.TrimSuffix(prefix, ".")
	}
	region := awsRegion(getenv)
	for _, part := range [][2]string{{"us-gov-", "us-gov"}, {"us-", "us"}, {"eu-", "eu"}, {"ap-", "apac"}} {
		if strings.HasPrefix(region, part[0]) {
			return part[1]
		}
	}
	return "global"
}

func bedrockAlias(getenv Getenv, line string) string {
	switch part := geography(getenv); {
	case line == "haiku":
		return "claude-haiku-4-5"
	case line == "sonnet" && part == "eu":
		return "claude-sonnet-4-5"
	case line == "opus" && (part == "eu" || part == "apac"):
		return "claude-opus-5-5"
	}
	return ""
}

func locateBedrock(getenv Getenv, model string) (Place, error) {
	if strings.HasPrefix(model, "claude-") {
		if name, date := splitSnapshot(model); date != "" {
			model = name + "-" + date + "-v1:0"
		} else if name == "claude-opus-4-6" {
			model += "-v1"
		}
		model = geography(getenv) + ".anthropic." + model
	}
	place := Place{API: Bedrock{}, Model: model}
	place.URL = baseURL(getenv, "ANTHROPIC_BEDROCK_BASE_URL", "https://bedrock-runtime."+awsRegion(getenv)+".amazonaws.com")
	place.signAs(getenv, "bedrock", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "AWS_BEARER_TOKEN_BEDROCK")
	return place, nil
}

func locateMantle(getenv Getenv, model string) (Place, error) {
	if strings.HasPrefix(model, "claude-") {
		model = "anthropic." + model
	}
	place := Place{API: anthropic.API{}, Model: model}
	place.URL = baseURL(getenv, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "https://bedrock-mantle."+awsRegion(getenv)+".api.aws/anthropic")
	place.signAs(getenv, "bedrock-mantle", "CLAUDE_CODE_SKIP_MANTLE_AUTH", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY")
	return place, nil
}

func locateAnthropicOnAWS(getenv Getenv, model string) (Place, error) {
	workspace, err := getenv.required("ANTHROPIC_AWS_WORKSPACE_ID")
	place := Place{API: anthropic.API{}, Model: model, Header: http.Header{"Anthropic-Workspace-Id": {workspace}}}
	place.URL = baseURL(getenv, "ANTHROPIC_AWS_BASE_URL", "https://aws-external-anthropic."+awsRegion(getenv)+".api.aws")
	place.signAs(getenv, "aws-external-anthropic", "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH", "ANTHROPIC_AWS_API_KEY")
	return place, err
}

// signAs chooses between a gateway's token, a key, and a signature for an AWS service.
func (p *Place) signAs(getenv Getenv, service, skipVariable string, keyVariables ...string) {
	p.KeyHeader = "Authorization"
	if getenv.IsOn(skipVariable) {
		p.KeyVariable = getenv.firstSet("ANTHROPIC_AUTH_TOKEN")
		return
	}
	p.KeyVariable = getenv.firstSet(keyVariables...)
	region := awsRegion(getenv)
	p.Chain = &Chain{Name: "your AWS credentials", Open: func(host Host) llm.Authorizer { return awsSigner(host, service, region) }}
}

// awsSigner signs with Signature Version 4, afresh for each try.
func awsSigner(host Host, service, region string) llm.Authorizer {
	// The library adds AWS_CA_BUNDLE only to a client of its own kind.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		own := host.transport()
		transport.Proxy = own.Proxy
		transport.TLSClientConfig = own.TLSClientConfig
	})
	load := lazily(func(ctx context.Context) (loaded aws.Config, err error) {
		host.withVariables(func() {
			loaded, err = config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithHTTPClient(client))
		}, "AWS")
		return loaded, err
	})
	return func(req *http.Request, body [][]byte, stale bool) (string, error) {
		var credentials aws.Credentials
		loaded, err := load(req.Context(), stale)
		if err == nil {
			credentials, err = loaded.Credentials.Retrieve(req.Context())
		}
		if err != nil {
			return "", noCredentials("AWS", err, "Run `aws sso login`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK")
		}
		host.Secret(credentials.SecretAccessKey)
		host.Secret(credentials.SessionToken)
		hash := sha256.New()
		for _, piece := range body {
			hash.Write(piece)
		}
		err = signer.NewSigner().SignHTTP(req.Context(), credentials, req, hex.EncodeToString(hash.Sum(nil)), service, region, time.Now())
		return credentials.SessionToken, err // AWS quotes the request's headers when it rejects a signature
	}
}
