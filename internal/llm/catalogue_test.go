package llm

import (
	"math"
	"testing"
)

func TestCost(t *testing.T) {
	for _, c := range []struct {
		id      string
		usage   Usage
		dollars float64
	}{
		{"claude-sonnet-5-6", Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 1e6, Searches: 100}, 2 + 10 + 0.1 + 2.5 + 1},
		{"claude-opus-5-6-20261201", Usage{Input: 1e6}, 4},
		{"us.anthropic.claude-opus-5-6", Usage{Input: 1e6}, 4.4},
		{"anthropic/claude-haiku-5.5", Usage{Input: 100_000}, 0.01},
		{"claude-haiku-5-5", Usage{Input: 50_000, CacheRead: 100_000, Output: 1000}, 5 * (0.005 + 0.001 + 0.0005)},
		{"gpt-6.2-sol", Usage{Input: 100_000, CacheRead: 100_000, Output: 1000}, 0.2 + 0.01 + 0.01},
		{"gpt-6.2-sol", Usage{Input: 200_000, CacheRead: 100_000, Output: 1000}, 0.8 + 0.02 + 0.015},
	} {
		if got := Lookup(c.id).Price.Cost(c.usage, false); math.Abs(got-c.dollars) > 1e-9 {
			t.Errorf("%s: $%v, want $%v", c.id, got, c.dollars)
		}
	}
	if got := Lookup("claude-sonnet-5-6").Price.Cost(Usage{CacheWrite: 1e6}, true); got != 4 {
		t.Errorf("a write to the one-hour cache costs $%v", got)
	}
}

func TestEveryModelIsFoundInEverySpelling(t *testing.T) {
	for _, listed := range Catalogue() {
		if listed.Window < 8000 || listed.MaxOutput < 1000 || listed.Price.Input <= 0 || listed.Price.Output <= 0 {
			t.Errorf("a bad row: %+v", listed)
		}
		for _, around := range [][2]string{
			{"", ""}, {"maker/", ":nitro"}, {"openrouter/maker/", ""}, {"models/", "-latest"}, {"", "@20260101"}, {"", "-2026-01-01"},
			{"global.anthropic.", "-20260101-v1:0"}, {"arn:aws:bedrock:us-east-1:1:inference-profile/us-gov.anthropic.", "-v1"},
		} {
			id := around[0] + listed.ID + around[1]
			if found := Lookup(id); found.Kin != listed.ID || found.ID != id || found.Price == nil {
				t.Errorf("%s is taken for %q", id, found.Kin)
			}
		}
	}
}

func TestAnUnlistedModelBehavesAsItsKin(t *testing.T) {
	for id, kin := range map[string]string{
		"claude-sonnet-9": Newest("claude-sonnet"), "eu.anthropic.claude-opus-9-1": Newest("claude-opus"), "claude-haiku-4-6": "claude-haiku-4-5",
		"gpt-6.3-astra": "gpt-6.2-astra", "z-ai/glm-9": Newest("glm"), "kimi-k9": Newest("kimi"),
		"claude-3-5-haiku": "", "gpt-oss-120b": "", "qwen3-coder:30b": "", "llama": "", "": "", "7": "",
	} {
		if model := Lookup(id); model.Kin != kin || model.Price != nil || model.Window == 0 {
			t.Errorf("%s: %+v", id, model)
		}
	}
}

func TestEffortIsTheHighestThatTheModelTakes(t *testing.T) {
	for _, c := range [][3]string{
		{"gpt-6.2-sol", "max", "max"}, {"gpt-5.5", "max", "xhigh"}, {"deepseek-v4-pro", "max", "max"},
		{"deepseek-v4-pro", "xhigh", "high"}, {"unknown", "max", "high"}, {"unknown", "low", "low"},
	} {
		if got := Lookup(c[0]).Effort(c[1]); got != c[2] {
			t.Errorf("%s at %s gets %s", c[0], c[1], got)
		}
	}
}
