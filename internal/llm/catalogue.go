package llm

import (
	"cmp"
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The catalogue is two tables of one shape. catalogue/refresh writes the second
// from a public price list, and the first has the models that the list lacks.
var (
	//go:embed catalogue/added.txt
	addedModels string
	//go:embed catalogue/listed.txt
	listedModels string
)

// Thinking is how a model is asked to reason.
type Thinking string

// The ways. The zero value leaves it to the server.
const (
	Adaptive Thinking = "adaptive" // the model decides, guided by the effort
	Budgeted Thinking = "budgeted" // off, unless an effort is set
	Switched Thinking = "switched" // on or off, with no levels
)

// Model is what lathe knows about a model.
type Model struct {
	// ID is the name that the endpoint is sent.
	ID string
	// Kin is the catalogue's name for the model, or for its nearest relative. It is empty if there is none.
	Kin string
	// Family is the first word of its name, such as claude or qwen.
	Family    string
	Window    int
	MaxOutput int
	Thinking  Thinking
	// Vision is set if the model is known to see images.
	Vision bool
	// TopEfforts are the levels above "high" that it takes.
	TopEfforts []string
	// Price is nil when it is unknown.
	Price *Price
}

// Is reports whether the model is of a family: claude, gpt, gemini, deepseek, kimi, glm or qwen.
func (m Model) Is(family string) bool { return m.Family == family }

// WritesPatches reports whether the model was trained to edit files with apply_patch.
func (m Model) WritesPatches() bool { return m.Is("gpt") && m.Thinking == Adaptive }

// Effort gives the highest effort that the model takes, up to the one wanted.
func (m Model) Effort(wanted string) string {
	if wanted == "max" && !slices.Contains(m.TopEfforts, wanted) {
		wanted = "xhigh"
	}
	if wanted == "xhigh" && !slices.Contains(m.TopEfforts, wanted) {
		wanted = "high"
	}
	return wanted
}

// Catalogue lists the known models by family, the newest first.
func Catalogue() []Model { return family("") }

// Newest gives the name of the newest model whose name starts so.
func Newest(prefix string) string { return family(prefix)[0].ID }

// family lists the models whose names start so, the newest first.
func family(prefix string) (models []Model) {
	for name, row := range rows() {
		if strings.HasPrefix(name, prefix) {
			models = append(models, parseModel(row))
		}
	}
	slices.SortStableFunc(models, func(a, b Model) int {
		_, aVersion := splitName(a.ID)
		_, bVersion := splitName(b.ID)
		return cmp.Or(strings.Compare(a.Family, b.Family), slices.Compare(bVersion, aVersion))
	})
	return models
}

// Lookup describes the model with this id, in any cloud's or router's spelling.
// An unlisted model behaves as its nearest relative, or else gets cautious
// limits. Either way its price is unknown.
func Lookup(id string) Model {
	name := canonical(id)
	for listed, row := range rows() {
		if len(listed) == len(name) && canonical(listed) == name {
			model := parseModel(row)
			model.ID = id
			if isRegional(id) {
				model.Price.scale(regionalSurcharge)
			}
			return model
		}
	}
	model := relativeOf(name)
	model.ID, model.Price = id, nil
	return model
}

// relativeOf finds the model of the same family that shares most words with a name.
// Of those it takes the newest that is not newer than the name says.
func relativeOf(name string) Model {
	nearest, mostShared := Model{Window: 200_000, MaxOutput: 32_000}, 0
	words, version := splitName(name)
	// Open weights, named by their size, are served with whatever window their host chose.
	if len(words) == 0 || slices.Contains(words, "b") || slices.Contains(words, "oss") {
		return nearest
	}
	nearest.Family = words[0]
	for _, model := range family(nearest.Family) {
		theirWords, theirVersion := splitName(model.ID)
		isNewer := len(version) > 0 && slices.Compare(theirVersion, version) > 0
		if model.Family != nearest.Family || len(theirVersion) == 0 || isNewer {
			continue
		}
		shared := 0
		for _, word := range theirWords {
			if slices.Contains(words, word) {
				shared++
			}
		}
		if shared > mostShared {
			nearest, mostShared = model, shared
		}
	}
	return nearest
}

// splitName gives the words of a name, and its numbers.
func splitName(name string) (words []string, version []int) {
	words = strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, digits := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		version = append(version, number)
	}
	return words, version
}

// canonical removes what clouds and routers add to a name: a vendor or region
// before it, and a date, revision or variant after it. Dots become dashes.
func canonical(id string) string {
	name := strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	for {
		prefix, rest, dotted := strings.Cut(name, ".")
		if !dotted || strings.ContainsAny(prefix, "0123456789") {
			break
		}
		name = rest
	}
	name, _, _ = strings.Cut(name, "@")
	// What follows a colon is a revision or a variant, unless it is the size of open weights.
	if base, tag, tagged := strings.Cut(name, ":"); tagged && !strings.ContainsRune(tag, 'b') {
		name = base
	}
	name = strings.ReplaceAll(name, ".", "-")
	name = strings.TrimSuffix(name, "-latest")
	name = strings.TrimSuffix(name, "-v1")
	for _, date := range []string{"-20060102", "-2006-01-02"} {
		cut := len(name) - len(date)
		if cut > 0 && strings.HasPrefix(name[cut:], "-20") && strings.Trim(name[cut:], "0123456789-") == "" {
			return name[:cut]
		}
	}
	return name
}

// regionalSurcharge is what Bedrock adds for keeping a request inside one region.
const regionalSurcharge = 1.1

func isRegional(id string) bool {
	region, _, found := strings.Cut(id[strings.LastIndexByte(id, '/')+1:], ".anthropic.")
	return found && region != "global"
}

// rows yields each model's name and its line of the tables.
func rows() iter.Seq2[string, string] {
	return func(yield func(name, row string) bool) {
		for _, table := range []string{addedModels, listedModels} {
			for row := range strings.Lines(table) {
				name, _, _ := strings.Cut(row, " ")
				if name != "#" && !yield(name, row) {
					return
				}
			}
		}
	}
}

// parseModel reads a row: the name, window, longest reply and traits, then the rates of each price step.
func parseModel(row string) Model {
	fields := strings.Fields(row)
	words, _ := splitName(fields[0])
	model := Model{ID: fields[0], Kin: fields[0], Family: words[0], Price: parsePrice(fields[4:])}
	model.Window, _ = strconv.Atoi(fields[1])
	model.MaxOutput, _ = strconv.Atoi(fields[2])
	for trait := range strings.SplitSeq(fields[3], ",") {
		switch trait {
		case string(Adaptive), string(Budgeted):
			model.Thinking = Thinking(trait)
		case "vision":
			model.Vision = true
		case "xhigh", "max":
			model.TopEfforts = append(model.TopEfforts, trait)
		}
	}
	return model
}
