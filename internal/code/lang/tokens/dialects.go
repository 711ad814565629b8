package tokens

import "lathe/internal/code/lang/lex"

var (
	// CSharp is C#.
	CSharp = Dialect{
		notation: lex.Notation{Characters: true, Directives: true, Quotes: []lex.Quote{
			{Open: `$"""`, Close: `"""`, Raw: true, Lines: true, Hole: "{"},
			{Open: `"""`, Close: `"""`, Raw: true, Lines: true},
			{Open: `$@"`, Close: `"`, Raw: true, Lines: true, Doubled: true, Hole: "{"},
			{Open: `@$"`, Close: `"`, Raw: true, Lines: true, Doubled: true, Hole: "{"},
			{Open: `@"`, Close: `"`, Raw: true, Lines: true, Doubled: true},
			{Open: `$"`, Close: `"`, Hole: "{"},
			{Open: `"`, Close: `"`},
		}},
		typeFirst: true, generics: "<",
		reserved: "abstract as await base break case catch checked class const continue default delegate do else enum event explicit" +
			" extern false finally fixed for foreach goto if implicit in interface internal is lock nameof namespace new not null operator" +
			" out override params private protected public readonly ref return sealed sizeof stackalloc static struct switch throw" +
			" true try typeof unchecked unsafe using virtual volatile when where while yield",
		modifiers: "abstract async const event explicit extern file implicit internal new override partial private protected public" +
			" readonly ref required sealed static unsafe virtual volatile",
		primitives: "bool byte char decimal double dynamic float int long nint nuint object sbyte short string uint ulong ushort var void",
		self:       "this base",
		types:      "class struct interface enum record delegate",
	}

	// Dart is Dart.
	Dart = Dialect{
		notation: lex.Notation{NestedComments: true, Quotes: []lex.Quote{
			{Open: `r"""`, Close: `"""`, Raw: true, Lines: true}, {Open: `r'''`, Close: `'''`, Raw: true, Lines: true},
			{Open: `r"`, Close: `"`, Raw: true}, {Open: `r'`, Close: `'`, Raw: true},
			{Open: `"""`, Close: `"""`, Lines: true, Hole: "${", NameHole: '$'}, {Open: `'''`, Close: `'''`, Lines: true, Hole: "${", NameHole: '$'},
			{Open: `"`, Close: `"`, Hole: "${", NameHole: '$'}, {Open: `'`, Close: `'`, Hole: "${", NameHole: '$'},
		}},
		typeFirst: true, generics: "<",
		reserved: "as assert async await break case catch class const continue default do else enum extends false final finally for if" +
			" implements in is new null rethrow return switch throw true try var while with yield",
		modifiers:  "abstract base const covariant external factory final interface late mixin required sealed static var",
		primitives: "dynamic void",
		self:       "this super",
		inherits:   "extends implements with on",
		types:      "class mixin enum extension typedef",
	}

	// Swift is Swift.
	Swift = Dialect{
		notation: lex.Notation{NestedComments: true, Directives: true, QuotedNames: true, Quotes: []lex.Quote{
			{Open: `#"""`, Close: `"""#`, Raw: true, Lines: true, Hole: `\#(`}, {Open: `#"`, Close: `"#`, Raw: true, Hole: `\#(`},
			{Open: `"""`, Close: `"""`, Lines: true, Hole: `\(`}, {Open: `"`, Close: `"`, Hole: `\(`},
		}},
		generics: "<",
		reserved: "any as associatedtype async await break case catch class continue default defer deinit do else enum extension" +
			" fallthrough false for func guard if import in init inout is let nil operator protocol repeat rethrows return some" +
			" static struct subscript switch throw throws true try typealias var where while",
		modifiers: "class convenience dynamic fileprivate final indirect internal lazy mutating nonisolated nonmutating open optional" +
			" override package postfix prefix private public required static unowned weak",
		self:      "self Self super",
		functions: "func init deinit subscript",
		variables: "let var",
		types:     "class struct enum protocol actor extension typealias associatedtype",
	}

	// Scala is Scala 2 and 3.
	Scala = Dialect{
		notation: lex.Notation{NestedComments: true, Characters: true, QuotedNames: true, Quotes: []lex.Quote{
			{Open: `s"""`, Close: `"""`, Raw: true, Lines: true, Hole: "${", NameHole: '$'}, {Open: `s"`, Close: `"`, Hole: "${", NameHole: '$'},
			{Open: `f"""`, Close: `"""`, Raw: true, Lines: true, Hole: "${", NameHole: '$'}, {Open: `f"`, Close: `"`, Hole: "${", NameHole: '$'},
			{Open: `"""`, Close: `"""`, Raw: true, Lines: true}, {Open: `"`, Close: `"`},
		}},
		generics: "[",
		reserved: "abstract case catch class def do else extends false final finally for given if implicit import lazy match new null" +
			" object override package private protected return sealed then throw trait true try type val var while with yield",
		modifiers: "abstract case final implicit infix inline lazy opaque open override private protected sealed transparent",
		self:      "this super",
		functions: "def",
		variables: "val var given",
		inherits:  "extends with",
		types:     "class object trait enum type extension",
	}
)
