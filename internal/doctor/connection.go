package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/llm/provider"
)

// Connection makes one small call to the model, and stops at its first token.
func Connection(ctx context.Context, models *provider.Set, route provider.Route) Check {
	client, err := models.Open(ctx, route)
	if err == nil {
		err = provider.Ping(ctx, client)
	}
	check := Check{Name: "connection", State: Failure}
	failure, explained := errors.AsType[*llm.Error](err)
	switch {
	case err == nil:
		check.State = OK
		check.Detail = fmt.Sprintf("%s answers, with a window taken to be %d tokens", client.Model.ID, client.Model.Window)
		if refused, path := models.Refused(client); len(refused) > 0 {
			check.Detail += fmt.Sprintf("\nIt has refused %s; delete %s to try them again", strings.Join(refused, ", "), path)
		}
		if client.NoTools {
			check.State = Warning
			check.Fix = "this model cannot call tools, so it serves only `lathe analyze`; choose another"
		}
	case ctx.Err() != nil:
		check.Detail = fmt.Sprintf("%s did not answer within %s", provider.Redacted(route.URL.Value), Patience)
		check.Fix = "check " + route.URL.Source + " and any proxy. For a model that is only slow to load, `lathe provider test` waits longer"
	case explained:
		check.Fix, failure.Advice = failure.Advice, ""
		check.Detail = failure.Error()
		if check.Fix == "" {
			check.Fix = "the server was reached, so act on its message or try again later"
		}
	default:
		check.Detail = err.Error()
		check.Fix = "correct the setting that the message names"
	}
	return check
}
