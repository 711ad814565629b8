package app_test

import (
	"cmp"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/agent"
	"lathe/internal/app"
)

// A schema is written beside its tool's struct, which must take all that it describes.
// The struct may take more: what Claude Code's tool has, and is not worth its bytes in each request.
func TestEachSchemaFitsItsStruct(t *testing.T) {
	var main *agent.Agent
	spy := func(a *agent.Agent) agent.Parts {
		main = a
		return agent.Parts{}
	}
	start(t, "", `{"mcpServers":{"idle":{"command":"lathe-test-absent"}}}`, app.Spec{FrontEnd: person, Features: []agent.Feature{spy}})
	for name := range strings.FieldsSeq(`Read Write Edit MultiEdit NotebookEdit apply_patch Glob Grep Code Recall TodoWrite Bash BashInput
		BashOutput KillBash WebFetch WebSearch Agent Skill AskUserQuestion ExitPlanMode ToolSearch ListMcpResourcesTool ReadMcpResourceTool`) {
		t.Run(name, func(t *testing.T) {
			checked := main.Tool(name)
			if checked == nil {
				t.Fatal("there is no such tool")
			}
			checkSchema(t, name, gjson.ParseBytes(checked.Schema), checked.Arguments)
		})
	}
}

func checkSchema(t *testing.T, path string, schema gjson.Result, target reflect.Type) {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	kinds := map[string]reflect.Kind{
		"object": reflect.Struct, "array": reflect.Slice, "string": reflect.String, "boolean": reflect.Bool, "integer": reflect.Int, "number": reflect.Float64,
	}
	described := schema.Get("type").Str
	takesFractionsToo := described == "integer" && target.Kind() == reflect.Float64
	if kinds[described] != target.Kind() && !takesFractionsToo {
		t.Errorf("%s is described as %s, and decoded as %s", path, described, target)
		return
	}
	if items := schema.Get("items"); items.Exists() {
		checkSchema(t, path+"[]", items, target.Elem())
	}
	properties := schema.Get("properties").Map()
	for name, property := range properties {
		if field, found := fieldFor(target, name); found {
			checkSchema(t, path+"."+name, property, field)
		} else {
			t.Errorf("%s.%s is described, and never decoded", path, name)
		}
	}
	for _, name := range schema.Get("required").Array() {
		if !properties[name.Str].Exists() {
			t.Errorf("%s.%s is required, and not described", path, name.Str)
		}
	}
}

func fieldFor(target reflect.Type, parameter string) (reflect.Type, bool) {
	for _, field := range reflect.VisibleFields(target) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if strings.EqualFold(cmp.Or(name, field.Name), parameter) {
			return field.Type, true
		}
	}
	return nil, false
}
