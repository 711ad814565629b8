package skill

import (
	"cmp"
	"embed"
	"strings"

	"lathe/internal/config"
	"lathe/internal/sys/frontmatter"
	"lathe/internal/sys/textfile"
)

//go:embed styles
var builtinStyles embed.FS

// Style is an output style: text that ends the system prompt, and says how to work with the user.
type Style struct {
	Origin
	Name, Description, Text string
	// KeepsCoding keeps lathe's advice on coding. Forced has a plugin's style apply without being chosen.
	KeepsCoding, Forced bool
}

// Style finds one by name, whatever its case, or gives nil.
func (l *Library) Style(name string) *Style {
	for _, style := range l.Styles {
		if strings.EqualFold(style.Name, name) || strings.EqualFold(style.unqualified(style.Name), name) {
			return style
		}
	}
	return nil
}

func (f *finder) stylesIn(sources []config.Source) {
	f.whole = true
	for _, source := range sources {
		f.eachFile(source, source.Styles, f.addStyle)
	}
}

func (f *finder) builtInStyles() {
	entries, _ := builtinStyles.ReadDir("styles")
	for _, entry := range entries {
		data, _ := builtinStyles.ReadFile("styles/" + entry.Name())
		f.addStyle(Origin{Path: BuiltIn}, strings.TrimSuffix(entry.Name(), ".md"), string(data))
	}
}

func (f *finder) addStyle(origin Origin, name, text string) {
	fields, body := frontmatter.Parse(textfile.Printable(text))
	f.Styles = append(f.Styles, &Style{
		Origin: origin, Name: origin.Plugin.Qualify(oneLine(cmp.Or(fields.String("name"), name))),
		Description: oneLine(fields.String("description")), Text: strings.TrimSpace(body),
		KeepsCoding: flag(fields, "keep-coding-instructions", false), Forced: origin.Plugin != nil && flag(fields, "force-for-plugin", false),
	})
}
