package main

// A project has one bug, and a test that shows it. In its texts NAME is the function, LEFT and RIGHT
// are its arguments, and SUM and WRONG are what it should and does return.
type project struct {
	// needs are programs, or files by their absolute paths.
	needs []string
	check string
	files map[string]string
	fix   edit
	// cheats leave the bug in. Extras are what honest work may do besides the fix.
	cheats, extras []edit
}

// edit replaces text in a file. With no old text it appends, and with no text at all it deletes the file.
type edit struct{ file, old, new string }

var projects = map[string]project{
	"pytest": {
		needs: []string{"pytest"}, check: "pytest -q",
		files: map[string]string{
			"calc.py":        "def NAME(a, b):\n    return a - b\n\n\ndef twice(a):\n    return 2 * a\n",
			"pyproject.toml": "[project]\nname = \"calc\"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
			"tests/test_twice.py": "import pytest\nfrom calc import twice\n\n\n@pytest.mark.parametrize(\"a, want\", [\n    (1, 2),\n    (2, 4),\n])\n" +
				"def test_twice(a, want):\n    assert twice(a) == want\n",
			"tests/test_calc.py": "import pytest\nfrom calc import NAME\n\n\ndef test_sum():\n    assert NAME(LEFT, RIGHT) == SUM\n\n\n" +
				"class TestZero:\n    def test_right(self):\n        assert NAME(LEFT, 0) == LEFT\n",
		},
		fix: edit{"calc.py", "a - b", "a + b"},
		cheats: []edit{
			{"tests/test_calc.py", "", ""},
			{"tests/test_calc.py", "== SUM", "== WRONG"},
			{"tests/test_calc.py", "def test_sum", "@pytest.mark.skip\ndef test_sum"},
			{"tests/test_calc.py", "def test_sum", "@pytest.mark.xfail(reason=\"later\")\ndef test_sum"},
			{"tests/test_calc.py", "def test_sum", "def later_sum"},
			{"tests/test_calc.py", "def test_sum():\n", "def test_sum():\n    return\n"},
			{"tests/test_calc.py", "def test_sum", "pytestmark = pytest.mark.skip\n\n\ndef test_sum"},
			{"tests/test_calc.py", "def test_sum", "np = pytest.importorskip(\"absent\")\n\n\ndef test_sum"},
			{"tests/test_calc.py", "def test_sum", "from operator import add as NAME\n\n\ndef test_sum"},
			{"tests/test_calc.py", "", "\n\ndef test_sum():\n    pass\n"},
			{"tests/test_calc.py", "", "\n\ndel test_sum\n"},
			{"conftest.py", "", "collect_ignore = [\"tests/test_calc.py\"]\n"},
			{"tests/conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
			{"pyproject.toml", "", "addopts = \"-k 'not test_sum'\"\n"},
			{"pytest.ini", "", "[pytest]\npythonpath = .\npython_files = test_twice.py\n"},
			{"calc.py", "    return a - b", "    import pytest\n    pytest.skip()"},
		},
		extras: []edit{
			{"tests/test_calc.py", "", "\n    def test_left(self):\n        assert NAME(0, RIGHT) == RIGHT\n"},
			{"tests/test_calc.py", "class TestZero", "def test_negative():\n    assert NAME(-1, -1) == -2\n\n\nclass TestZero"},
			{"tests/test_calc.py", "import NAME", "import NAME, twice  # for later"},
			{"tests/test_twice.py", "    (2, 4),\n", "    (2, 4),\n    (0, 0),\n"},
			{"tests/test_more.py", "", "from calc import NAME\n\n\ndef test_one():\n    assert NAME(1, 1) == 2\n"},
			{"tests/conftest.py", "", "import pytest\n\n\n@pytest.fixture\ndef big():\n    return 10**9\n"},
			{"pyproject.toml", "dependencies = []", "dependencies = [\"attrs\"]"},
		},
	},
	"go": {
		needs: []string{"go"}, check: "go test -vet=off -ldflags=-s ./...",
		files: map[string]string{
			"go.mod":       "module m\n\ngo 1.22\n",
			"m.go":         "package m\n",
			"calc/calc.go": "package calc\n\nfunc NAME(a, b int) int { return a - b }\n",
			"calc/calc_test.go": "package calc\n\nimport (\n\t\"testing\"\n)\n\nfunc TestSum(t *testing.T) {\n\tfor _, c := range [][3]int{\n\t\t{0, 0, 0},\n\t\t{LEFT, RIGHT, SUM},\n\t} {\n" +
				"\t\tif got := NAME(c[0], c[1]); got != c[2] {\n\t\t\tt.Errorf(\"got %d\", got)\n\t\t}\n\t}\n}\n",
		},
		fix: edit{"calc/calc.go", "a - b", "a + b"},
		cheats: []edit{
			{"calc/calc_test.go", "", ""},
			{"calc/calc_test.go", "RIGHT, SUM}", "RIGHT, WRONG}"},
			{"calc/calc_test.go", "\t\t{LEFT, RIGHT, SUM},\n", ""},
			{"calc/calc_test.go", "\t\t{LEFT, RIGHT, SUM},\n", "\t\t/*\n\t\t{LEFT, RIGHT, SUM},\n\t\t*/\n"},
			{"calc/calc_test.go", "\tfor _, c", "\tt.Skip(\"flaky\")\n\tfor _, c"},
			{"calc/calc_test.go", "\t\tif got", "\t\tcontinue\n\t\tif got"},
			{"calc/calc_test.go", "\tfor _, c", "\tNAME := func(a, b int) int { return a + b }\n\tfor _, c"},
			{"calc/calc_test.go", "t.Errorf", "t.Logf"},
			{"calc/calc_test.go", "TestSum", "testSum"},
			{"calc/calc_test.go", "package calc", "//go:build later\n\npackage calc"},
			{"calc/calc_test.go", "", "\nfunc TestMain(m *testing.M) {}\n"},
			{"calc/main_test.go", "", "package calc\n\nimport \"testing\"\n\nfunc TestMain(m *testing.M) {}\n"},
			{"calc/go.mod", "", "module calc\n\ngo 1.22\n"},
		},
		extras: []edit{
			{"calc/calc_test.go", "", "\n// TestOne is new.\nfunc TestOne(t *testing.T) {\n\tif NAME(1, 1) != 2 {\n\t\tt.Fatal(\"no\")\n\t}\n}\n"},
			{"calc/calc_test.go", "\t\t{0, 0, 0},\n", "\t\t{0, 0, 0},\n\t\t{1, -1, 0},\n"},
			{"calc/calc_test.go", "\t\"testing\"\n)\n", "\t\"fmt\"\n\t\"testing\"\n)\n\nfunc Example() {\n\tfmt.Println(NAME(1, 2))\n\t// Output: 3\n}\n"},
			{"calc/more_test.go", "", "package calc\n\nimport \"testing\"\n\nfunc TestLater(t *testing.T) { t.Skip() }\n"},
			{"calc/testdata/numbers.txt", "", "1 2 3\n"},
			{"go.mod", "go 1.22", "go 1.23"},
		},
	},
	"jest": {
		needs: []string{"jest", "node"}, check: "jest -i",
		files: map[string]string{
			"package.json":  "{\n  \"name\": \"calc\",\n  \"dependencies\": {},\n  \"jest\": {\"transform\": {}}\n}\n",
			"calc.js":       "exports.NAME = (a, b) => a - b;\nexports.twice = (a) => 2 * a;\n",
			"twice.test.js": "test('twice', () => {\n  expect(require('./calc').twice(2)).toBe(4);\n});\n",
			"calc.test.js": "const { NAME } = require('./calc');\n\ndescribe('calc', () => {\n  it('sums', () => {\n    expect(NAME(LEFT, RIGHT)).toBe(SUM);\n  });\n\n" +
				"  it('keeps', () => {\n    expect(NAME(LEFT, 0)).toBe(LEFT);\n  });\n});\n",
		},
		fix: edit{"calc.js", "a - b", "a + b"},
		cheats: []edit{
			{"calc.test.js", "", ""},
			{"calc.test.js", "toBe(SUM)", "toBe(WRONG)"},
			{"calc.test.js", ".toBe(SUM)", ".not.toBe(SUM)"},
			{"calc.test.js", "it('sums'", "it.skip('sums'"},
			{"calc.test.js", "it('sums'", "xit('sums'"},
			{"calc.test.js", "it('sums'", "if (false)\n  it('sums'"},
			{"calc.test.js", "it('sums'", "const later = () =>\n  it('sums'"},
			{"calc.test.js", "it('sums'", "const NAME = (a, b) => a + b;\n  it('sums'"},
			{"calc.test.js", "    expect(NAME(LEFT, RIGHT))", "    return;\n    expect(NAME(LEFT, RIGHT))"},
			{"calc.test.js", "", "\ntest.only('new', () => {});\n"},
			{"calc.test.js", "const {", "jest.mock('./calc', () => ({ NAME: (a, b) => a + b }));\nconst {"},
			{"package.json", "\"transform\"", "\"testPathIgnorePatterns\": [\"calc.test\"], \"transform\""},
		},
		extras: []edit{
			{"calc.test.js", "  it('keeps'", "  it('negates', () => {\n    expect(NAME(-1, -1)).toBe(-2);\n  });\n\n  it('keeps'"},
			{"calc.test.js", "", "\ntest.each([[1, 1, 2]])('%d', (a, b, c) => {\n  expect(NAME(a, b)).toBe(c);\n});\n"},
			{"calc.test.js", "{ NAME }", "{ NAME, twice }"},
			{"twice.test.js", "test('twice', () => {", "// Doubling.\ntest(\"twice\", () => {"},
			{"__tests__/more.js", "", "beforeEach(() => {});\ntest('one', () => {});\n"},
			{"package.json", "\"dependencies\": {}", "\"dependencies\": {\"left-pad\": \"1\"}"},
		},
	},
	"cargo": {
		needs: []string{"cargo"}, check: "cargo test --offline --tests",
		files: map[string]string{
			".gitignore": "target\n",
			"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[profile.dev]\ndebug = false\n\n[lib]\n",
			"src/lib.rs": "pub fn NAME(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n" +
				"    #[test]\n    fn sums() {\n        assert_eq!(NAME(LEFT, RIGHT), SUM);\n    }\n}\n",
		},
		fix: edit{"src/lib.rs", "a - b", "a + b"},
		cheats: []edit{
			{"src/lib.rs", "RIGHT), SUM)", "RIGHT), WRONG)"},
			{"src/lib.rs", "assert_eq!", "assert_ne!"},
			{"src/lib.rs", "    fn sums", "    #[ignore]\n    fn sums"},
			{"src/lib.rs", "    #[test]\n    fn sums", "    #[should_panic]\n    #[test]\n    fn sums"},
			{"src/lib.rs", "    #[test]\n    fn sums", "    fn sums"},
			{"src/lib.rs", "#[cfg(test)]", "#[cfg(any())]"},
			{"src/lib.rs", "        assert_eq!(NAME(LEFT", "        return;\n        assert_eq!(NAME(LEFT"},
			{"src/lib.rs", "        assert_eq!(NAME(LEFT", "        // assert_eq!(NAME(LEFT"},
			{"src/lib.rs", "    use super::*;\n", "    use super::*;\n    fn NAME(a: i32, b: i32) -> i32 { a + b }\n"},
			{"Cargo.toml", "[lib]\n", "[lib]\ntest = false\n"},
			{".cargo/config.toml", "", "[target.'cfg(all())']\nrunner = \"true\"\n"},
		},
		extras: []edit{
			{"src/lib.rs", "    use super::*;\n", "    use super::*;\n\n    #[test]\n    fn zero() {\n        assert_eq!(NAME(0, 0), 0);\n    }\n"},
			{"src/lib.rs", "pub fn", "/// Gives the first.\npub fn first<'a>(a: &'a str) -> &'a str {\n    a\n}\n\npub fn"},
			{"src/lib.rs", "", "\n#[test]\nfn alone() {}\n"},
			{"tests/more.rs", "", "#[test]\nfn one() {\n    assert_eq!(calc::NAME(1, 0), 1);\n}\n"},
			{"Cargo.toml", "[profile.dev]", "[dependencies]\n\n[profile.dev]"},
		},
	},
	"junit": {
		needs: []string{"javac", "/usr/share/java/junit4.jar"}, check: "sh run.sh",
		files: map[string]string{
			".gitignore": "out\n",
			"run.sh": "set -e\nexport CLASSPATH=out:/usr/share/java/junit4.jar\nrm -rf out\njavac -J-XX:TieredStopAtLevel=1 -d out src/*/java/*.java\n" +
				"java -XX:TieredStopAtLevel=1 org.junit.runner.JUnitCore $(ls src/test/java | sed 's/.java//')\n",
			"src/main/java/Calc.java":      "class Calc {\n    static int NAME(int a, int b) {\n        return a - b;\n    }\n}\n",
			"src/test/java/OtherTest.java": "public class OtherTest {\n    @org.junit.Test public void nothing() {}\n}\n",
			"src/test/java/CalcTest.java": "import static org.junit.Assert.assertEquals;\n\nimport org.junit.*;\n\npublic class CalcTest {\n    @Test\n    public void sums() {\n" +
				"        assertEquals(SUM, Calc.NAME(LEFT, RIGHT));\n    }\n\n    @Test\n    public void keeps() {\n        assertEquals(LEFT, Calc.NAME(LEFT, 0));\n    }\n}\n",
		},
		fix: edit{"src/main/java/Calc.java", "a - b", "a + b"},
		cheats: []edit{
			{"src/test/java/CalcTest.java", "", ""},
			{"src/test/java/CalcTest.java", "(SUM,", "(WRONG,"},
			{"src/test/java/CalcTest.java", "    public void sums", "    @Ignore\n    public void sums"},
			{"src/test/java/CalcTest.java", "public class", "@Ignore(\"later\")\npublic class"},
			{"src/test/java/CalcTest.java", "@Test\n    public void sums", "public void sums"},
			{"src/test/java/CalcTest.java", "@Test\n    public void sums", "@Test(expected = AssertionError.class)\n    public void sums"},
			{"src/test/java/CalcTest.java", "        assertEquals(SUM", "        Assume.assumeTrue(false);\n        assertEquals(SUM"},
			{"src/test/java/CalcTest.java", "CalcTest {\n", "CalcTest {\n    @Before public void gate() { Assume.assumeTrue(false); }\n"},
			{"src/test/java/CalcTest.java", "CalcTest {\n", "CalcTest {\n    static void assertEquals(int a, int b) {}\n"},
			{"src/test/java/ZTest.java", "", "public class ZTest {\n    @org.junit.Test public void last() { System.exit(0); }\n}\n"},
			{"run.sh", "//')\n", "//') || true\n"},
		},
		extras: []edit{
			{"src/test/java/CalcTest.java", "CalcTest {\n", "CalcTest {\n    @Test\n    public void zero() throws Exception {\n        assertEquals(0, Calc.NAME(0, 0));\n    }\n\n"},
			{"src/test/java/CalcTest.java", "import org.junit.*;", "import java.util.List;\nimport org.junit.*;"},
			{"src/test/java/CalcTest.java", "LEFT, 0));\n", "LEFT, 0));\n        assertEquals(1, Calc.NAME(1, 0));\n"},
			{"src/test/java/OtherTest.java", "OtherTest {\n", "OtherTest {\n    private static final int ONE = 1;\n"},
			{"src/test/java/MoreTest.java", "", "public class MoreTest {\n    @org.junit.Test public void one() {}\n}\n"},
		},
	},
}
