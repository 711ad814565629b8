package openai

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// LocalWindow asks a server of the user's own how many tokens it has loaded the
// model with, which can be far fewer than the model allows. It gives 0 if the server does not say.
func LocalWindow(ctx context.Context, endpoint llm.Endpoint, model string) int {
	endpoint.URL = strings.TrimSuffix(endpoint.URL, "/v1")
	for _, place := range []struct{ path, field string }{
		{"/v1/models", "max_model_len"},                 // vLLM and SGLang
		{"/props", "default_generation_settings.n_ctx"}, // llama.cpp
		{"/api/v0/models", "loaded_context_length"},     // LM Studio
	} {
		answer, _ := endpoint.Query(ctx, llm.Wire{Path: place.path}) // each server has only its own
		if window := entryOf(answer, model).Get(place.field).Int(); window > 0 {
			return int(window)
		}
	}
	return 0
}

// entryOf gives a model's entry in a list of models, or else the answer itself.
func entryOf(answer gjson.Result, model string) gjson.Result {
	for _, entry := range answer.Get("data").Array() {
		if entry.Get("id").Str == model {
			return entry
		}
	}
	return answer
}
