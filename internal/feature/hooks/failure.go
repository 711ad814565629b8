package hooks

import (
	"context"
	"errors"
	"net/http"

	"lathe/internal/extend/hook"
	"lathe/internal/llm"
)

// reportFailure fires StopFailure, for a turn that the API has ended.
func (x *agentHooks) reportFailure(cause error, details string) {
	kind := failureKind(cause)
	x.fire(context.Background(), hook.Event{Name: hook.StopFailure, Subjects: []string{kind}}, func() fields {
		return fields{"error": kind, "error_details": x.agent.Gate.Mask(details)}
	})
}

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

// failureKind gives the name that hooks know a failure by.
func failureKind(cause error) string {
	failure, ok := errors.AsType[*llm.Error](cause)
	if !ok {
		return "unknown"
	}
	switch status := failure.Status; {
	case status == http.StatusPaymentRequired, failure.OutOfCredit():
		return "billing_error"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "authentication_failed"
	case status == http.StatusTooManyRequests, failure.Type == "rate_limit_error":
		return "rate_limit"
	case status == http.StatusNotFound:
		return "model_not_found"
	case status == statusOverloaded, failure.Type == "overloaded_error":
		return "overloaded"
	case status >= http.StatusInternalServerError, failure.Transient:
		return "server_error"
	case status >= http.StatusBadRequest:
		return "invalid_request"
	default:
		return "unknown"
	}
}
