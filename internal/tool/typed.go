package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/llm"
)

// New makes a tool whose arguments decode into A. They are conformed to the schema
// first. One that is required and absent is refused, so that it never passes for an
// empty one, and so is one that neither the schema nor A has.
func New[A any](name, description, schema string, prepare func(A) (Call, error)) *Tool {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(schema)); err != nil {
		panic(fmt.Sprintf("schema of %s: %v", name, err))
	}
	accepted := sync.OnceValue(func() []byte { return withFields(compact.Bytes(), reflect.TypeFor[A]()) })
	return &Tool{
		ToolSpec:  llm.ToolSpec{Name: name, Description: strings.TrimSpace(description), Schema: compact.Bytes()},
		Arguments: reflect.TypeFor[A](),
		Prepare: func(input json.RawMessage) (Call, error) {
			var args A
			if err := decode(input, accepted(), &args); err != nil {
				return Call{}, fmt.Errorf("bad arguments for %s: %w; nothing was run", name, err)
			}
			return prepare(args)
		},
	}
}

// withFields adds to a schema the parameters that a tool takes without describing them.
func withFields(schema []byte, args reflect.Type) []byte {
	if args.Kind() != reflect.Struct {
		return schema
	}
	for field := range args.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		path := "properties." + gjson.Escape(name)
		if name != "" && name != "-" && !gjson.GetBytes(schema, path).Exists() {
			schema, _ = sjson.SetBytes(schema, path+".type", jsonType(field.Type))
		}
	}
	return schema
}

func decode(input, schema []byte, args any) error {
	input = conform(input, schema)
	if err := CheckArguments(input, schema, true); err != nil {
		return err
	}
	err := json.Unmarshal(input, args)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[string]string{
			"string": "a string", "boolean": "true or false", "array": "an array", "object": "an object", "number": "a number", "integer": "a whole number",
		}[jsonType(mismatch.Type)]
		return fmt.Errorf("%q must be %s, not a JSON %s", mismatch.Field, wanted, mismatch.Value)
	}
	return err
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonType(t.Elem())
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		return "array"
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Float64:
		return "number"
	default:
		return "integer"
	}
}
