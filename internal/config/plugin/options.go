package plugin

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Option is something that a plugin lets its user set.
type Option struct {
	Type, Title, Description string
	Required, Sensitive      bool
	Default                  any
	Min, Max                 *float64
}

// Check says why a value does not suit the option.
func (o Option) Check(value string) error {
	switch o.Type {
	case "boolean":
		if value != "true" && value != "false" {
			return fmt.Errorf("it must be true or false")
		}
	case "number":
		n, err := strconv.ParseFloat(value, 64)
		switch {
		case err != nil:
			return fmt.Errorf("it must be a number")
		case o.Min != nil && n < *o.Min:
			return fmt.Errorf("it must be at least %g", *o.Min)
		case o.Max != nil && n > *o.Max:
			return fmt.Errorf("it must be at most %g", *o.Max)
		}
	}
	return nil
}

// Configure fills in Values from JSON objects, of which the first that has an option wins.
func (p *Plugin) Configure(settings ...gjson.Result) {
	p.Values = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(p.Options)) {
		option := p.Options[key]
		value := option.Default
		for _, object := range slices.Backward(settings) {
			if set := object.Get(gjson.Escape(key)).Value(); set != nil {
				value = set
			}
		}
		p.Values[key] = asText(value)
		if option.Required && p.Values[key] == "" {
			p.Problems = append(p.Problems, fmt.Sprintf("The plugin %s needs its option %s; set it with `lathe plugin configure %s %[2]s=VALUE`", p.Name, key, p.ID))
		}
	}
}

func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, asText(item))
		}
		return strings.Join(items, ",")
	default:
		return fmt.Sprint(v)
	}
}

// OptionPrefix starts the name by which a plugin's files refer to an option.
const OptionPrefix = "user_config."

// Variables gives what each ${NAME} stands for in a plugin's text. That is for
// the model, so it has no sensitive option. A nil plugin has no variables.
func (p *Plugin) Variables() map[string]string {
	variables := map[string]string{}
	if p == nil {
		return variables
	}
	variables["CLAUDE_PLUGIN_ROOT"], variables["CLAUDE_PLUGIN_DATA"] = p.Root, p.Data
	for key, value := range p.Values {
		if !p.Options[key].Sensitive {
			variables[OptionPrefix+key] = value
		}
	}
	return variables
}

// Secrets lists the values of the sensitive options.
func (p *Plugin) Secrets() (secrets []string) {
	for key, value := range p.Values {
		if p.Options[key].Sensitive && value != "" {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Expand fills in the variables, sensitive options too, in what is handed to a program. A nil plugin changes nothing.
func (p *Plugin) Expand(text string) string {
	if p == nil || !strings.Contains(text, "${") {
		return text
	}
	variables := p.Variables()
	for key, value := range p.Values {
		variables[OptionPrefix+key] = value
	}
	return Fill(text, variables)
}

// Fill fills in the variables in text for the model.
func (p *Plugin) Fill(text string) string { return Fill(text, p.Variables()) }

// Fill replaces each ${NAME} that variables has, and leaves the rest as written.
func Fill(text string, variables map[string]string) string {
	var pairs []string
	for name, value := range variables {
		pairs = append(pairs, "${"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Environ gives the variables for a plugin's program, and makes the folder for its data. A nil plugin has none.
func (p *Plugin) Environ() []string {
	if p == nil {
		return nil
	}
	_ = os.MkdirAll(p.Data, 0o700) // a program that needs the folder says so itself
	env := []string{"CLAUDE_PLUGIN_ROOT=" + p.Root, "CLAUDE_PLUGIN_DATA=" + p.Data}
	for key, value := range p.Values {
		env = append(env, "CLAUDE_PLUGIN_OPTION_"+strings.ToUpper(key)+"="+value)
	}
	return env
}

// Qualify gives the name under which one of a plugin's parts is known. A nil plugin leaves it as it is.
func (p *Plugin) Qualify(name string) string {
	if p == nil {
		return name
	}
	return p.Name + ":" + name
}
