package secret

import (
	"strings"
	"sync"
)

// shortestToken is the least length of a token that has no dot in its prefix.
const shortestToken = 18

// issuer is a kind of token, known by how it starts.
type issuer struct {
	label string
	// body is the least length of what follows the prefix.
	body     int
	prefixes string
}

// issuers are tested against a public rule set; see issuers_test.go.
var issuers = [...]issuer{
	{"github-token", 30, "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"},
	{"gitlab-token", 20, "glpat- glptt- glrt- gldt- glft- glffct- glimt- glagent- gloas- glsoat- glcbt- GR1348941"},
	{"aws-key", 16, "AKIA ASIA ABIA ACCA"},
	{"aws-key", 60, "ABSK"},
	{"api-key", 32, "sk- gsk_ xai- pplx- r8_ nvapi- tvly- lsv2_ pcsk_"},
	{"huggingface-token", 34, "hf_ api_org_"},
	{"google-key", 24, "AIza GOCSPX- ya29."},
	{"stripe-key", 10, "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_"},
	{"slack-token", 20, "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xoxe.xox xapp-"},
	{"package-token", 30, "npm_ pypi-AgE rubygems_ CLOJARS_ dckr_pat_ AKCp cmVmd oy2"},
	{"shop-token", 22, "shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- shippo_live_ shippo_test_ EZAK EZTK FLWSECK_TEST- FLWSECK- duffel_test_ duffel_live_"},
	{"mail-key", 32, "SG. xkeysib-"},
	{"cloud-token", 30, "dop_v1_ doo_v1_ dor_v1_ dapi fo1_ fm2_ HRKU- pul- pscale_tkn_ pscale_pw_ pscale_oauth_ sbp_ nfp_ tskey- sha256~ dt0c01."},
	{"vault-token", 40, "hvs. hvb. dp.pt. dp.st. ops_eyJ AGE-SECRET-KEY-1"},
	{"service-token", 25, "lin_api_ ntn_ PMAK- glc_ glsa_ eyJrIjoi sntrys_ sntryu_ NRAK- NRII- ATATT3 pnu_ rdme_ sgp_ tfp_ fio-u- p8e- ico- squ_ sqp_ sqa_ figd_"},
	{"service-token", 16, "LTAI tk-us- sm_aat_ sm_pat_ sm_sat_ s-s4t2ud- s-s4t2af- bedrock-api-key- v1.0- pat. sat. A3-"},
	{"service-token", 60, "EAAM EAAC EAAA"},
	{"jwt", 40, "eyJ"},
}

// byInitial holds each prefix under its first two bytes.
var byInitial = sync.OnceValue(func() map[string][]issuer {
	table := map[string][]issuer{}
	for _, kind := range issuers {
		for prefix := range strings.FieldsSeq(kind.prefixes) {
			table[prefix[:2]] = append(table[prefix[:2]], issuer{kind.label, kind.body, prefix})
		}
	}
	return table
})

// token finds an issuer's token at the start of a word, or of one of its parts.
func (s *scanner) token(start, end int) int {
	for i := start; i+2 <= end; i++ {
		if i > start && (end-i < shortestToken || s.text[i-1] != '-' && s.text[i-1] != '_') {
			continue
		}
		for _, kind := range byInitial()[s.text[i:i+2]] {
			if last := s.tokenEnd(i, kind); last > 0 {
				return s.add(i, last, kind.label, false)
			}
		}
	}
	return 0
}

func (s *scanner) tokenEnd(start int, kind issuer) int {
	prefix := kind.prefixes
	// In the middle of encoded data, any few letters turn up by chance.
	encoded := start > 0 && (s.text[start-1] == '+' || s.text[start-1] == '/') && !strings.ContainsAny(prefix, "-_.")
	if encoded || !strings.HasPrefix(s.text[start:], prefix) {
		return 0
	}
	bodyStart := start + len(prefix)
	end := s.run(bodyStart, "")
	for end+1 < len(s.text) && s.text[end] == '.' && s.run(end+1, "")-end > 8 {
		end = s.run(end+1, "")
	}
	body := s.text[bodyStart:end]
	switch {
	case len(body) < kind.body || placeholder(body):
	case prefix == "eyJ": // any JSON starts so; a token has a signature
		if strings.Count(body, ".") >= 2 {
			return end
		}
	case kind.label == "aws-key" && kind.body == 16:
		if len(body) == kind.body && body == strings.ToUpper(body) && !strings.Contains(body, "_") {
			return end
		}
	case noisy(body) || noisy(body[max(0, len(body)-16):]): // some start with an account's number
		return end
	}
	return 0
}
