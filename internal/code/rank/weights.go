package rank

// What each signal adds to a chunk's score, at its best.
const (
	chunkText    = 0.8 // BM25 of its text
	chunkName    = 0.1 // words of the query in its name
	chunkExact   = 0.3 // the query gives its name, or a line in it
	chunkSimilar = 0.1 // its vector
	minorChunk   = 0.7 // scales a prototype, a value or loose lines
)

// What each signal adds to a file's score. Its own BM25 adds one, and its best chunk that chunk's score.
const (
	secondChunk          = 0.3
	filePath             = 0.8  // words of the query in its name or folder
	fileNamed            = 0.7  // the query gives its path or module
	fileDefines          = 0.3  // it defines a name of the query, or is called after one
	fileSimilar          = 0.4  // its vector
	fileSimilarUnmatched = 12   // and this much more, if no file holds a word of the query
	filePopular          = 0.15 // scales by how often it is imported
)

// How the parts of a query and of a file count.
const (
	titleWeight      = 5    // the first line of a report
	pastedWeight     = 0.4  // its logs and code
	guessWeight      = 0.25 // an abbreviation
	joinedWeight     = 0.25 // two words joined
	otherSenseWeight = 0.6  // of a Chinese word, after the likeliest
	nameCount        = 2    // a term in a definition's name counts as this many more
	pathCount        = 4
	weakDefinition   = 0.3 // a field, a prototype or a re-export
	typicalChunk     = 200 // words
)

// profile holds what differs between a phrase and a report.
type profile struct {
	pool       int     // files in the second pass
	lengthNorm float64 // BM25's b: a long query matches any long file by chance
	smoothing  float64 // evens out rarity: every word of a phrase was chosen
	size       float64 // favours the main file on a subject over its small satellites
}

var (
	phraseProfile = profile{pool: 50, lengthNorm: 0.5, smoothing: 0.7, size: 0.07}
	reportProfile = profile{pool: 100, lengthNorm: 0.8, smoothing: 0.2}
)

// reportWeights order the files of the third pass. bench/retrieval/fit prints them.
var reportWeights = Signals{
	standing:      2.77,
	wholeText:     1.40,
	bestChunk:     1.50,
	isSource:      3.20,
	isTest:        -1.03,
	isIndex:       -1.00,
	placed:        0.77,
	wordsInPath:   0.75,
	nameInTitle:   1.00,
	nameInReport:  0.46,
	usesNames:     0.70,
	ownsWords:     0.53,
	sharesPairs:   0.93,
	isQuoted:      0.63,
	calledByNamed: 0.96,
	testedByMatch: 0.61,
	nearMatch:     0.34,
}
