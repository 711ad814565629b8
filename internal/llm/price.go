package llm

import (
	"cmp"
	"strconv"
	"strings"
)

// Rates are in US dollars per million tokens. A cache rate of zero means that of input.
type Rates struct{ Input, CacheRead, CacheWrite, Output float64 }

// Price is a model's rates, and those that replace them for a long prompt.
type Price struct {
	Rates
	// Steps are in rising order.
	Steps []Step
}

// Step is the rates of a whole request whose prompt tops Above tokens.
type Step struct {
	Above int
	Rates
}

const (
	dollarsPerSearch = 0.01
	// longWriteFactor is the price of writing to the one-hour cache, as a multiple of input.
	longWriteFactor = 2
)

// Cost prices one request. LongCache says that it wrote to the one-hour cache.
func (p *Price) Cost(u Usage, longCache bool) float64 {
	rates := p.Rates
	for _, step := range p.Steps {
		if u.Prompt() > step.Above {
			rates = step.Rates
		}
	}
	if longCache {
		rates.CacheWrite = longWriteFactor * rates.Input
	}
	perMillion := rates.Input*float64(u.Input) + rates.Output*float64(u.Output) +
		cmp.Or(rates.CacheRead, rates.Input)*float64(u.CacheRead) +
		cmp.Or(rates.CacheWrite, rates.Input)*float64(u.CacheWrite)
	return perMillion/1e6 + dollarsPerSearch*float64(u.Searches)
}

func (p *Price) scale(factor float64) {
	p.times(factor)
	for i := range p.Steps {
		p.Steps[i].times(factor)
	}
}

func (r *Rates) times(factor float64) {
	*r = Rates{r.Input * factor, r.CacheRead * factor, r.CacheWrite * factor, r.Output * factor}
}

// parsePrice reads "INPUT/READ/WRITE/OUTPUT", and then "ABOVE:INPUT/READ/WRITE/OUTPUT" for each step.
func parsePrice(fields []string) *Price {
	price := &Price{Rates: parseRates(fields[0])}
	for _, field := range fields[1:] {
		above, rates, _ := strings.Cut(field, ":")
		step := Step{Rates: parseRates(rates)}
		step.Above, _ = strconv.Atoi(above)
		price.Steps = append(price.Steps, step)
	}
	return price
}

func parseRates(text string) Rates {
	var numbers [4]float64
	for i, number := range strings.SplitN(text, "/", len(numbers)) {
		numbers[i], _ = strconv.ParseFloat(number, 64)
	}
	return Rates{numbers[0], numbers[1], numbers[2], numbers[3]}
}
