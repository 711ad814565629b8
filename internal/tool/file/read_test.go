package file

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/sys/systest"
	"lathe/internal/tool/tooltest"
)

type args = tooltest.Args

func setup(tb testing.TB, files map[string]string) (*tooltest.Kit, *Files) {
	tb.Helper()
	k := tooltest.New(tb, files)
	f := New(k.Workspace)
	k.Tools = f.Tools()
	return k, f
}

func at(path string) args { return args{"file_path": path} }

func TestReadGivesTheSameLinesHoweverTheFileWasSaved(t *testing.T) {
	files := map[string]string{
		"lf": "a\né\n", "crlf": "a\r\né\r\n", "cr": "a\ré\r", "unended": "a\né", "bom": "\xef\xbb\xbfa\né\n",
		"le": "\xff\xfea\x00\n\x00\xe9\x00", "be": "\xfe\xff\x00a\x00\r\x00\n\x00\xe9",
	}
	k, _ := setup(t, files)
	for name := range files {
		k.Gives("Read", at(name), "1\ta\n2\té")
	}
}

func TestReadRanges(t *testing.T) {
	k, f := setup(t, map[string]string{"f": "a\nb\nc\n", "long": strings.Repeat("x\n", 2500), "wide": strings.Repeat(strings.Repeat("x", 999)+"\n", 100), "empty": ""})
	f.Outline = func(string, []byte) string { return "func main" }
	k.Gives("Read", args{"file_path": "f", "offset": 2, "limit": 1}, "2\tb\n[Lines 2-2 of 3. For more, set offset to 3.]")
	k.Gives("Read", args{"file_path": "f", "offset": 3, "limit": 1 << 62}, "3\tc")
	k.Fails("Read", args{"file_path": "f", "offset": 4}, "it has 3 lines")
	k.Fails("Read", args{"file_path": "f", "offset": -1}, "negative")
	k.OK("Read", at("long"), "set offset to 2001", "func main")
	k.OK("Read", at("wide"), "set offset to 61")
	k.Gives("Read", at("empty"), "The file is empty.")
}

func TestReadCutsAHugeLine(t *testing.T) {
	k, _ := setup(t, map[string]string{"f": "x" + strings.Repeat("😀", 5<<18)})
	r := k.OK("Read", at("f"), "😀… [5 MB cut]", "Grep")
	if len(r.Text) > 2*maxLineBytes || !strings.Contains(r.Summary, "cut") {
		t.Errorf("%d bytes, summed up as %q", len(r.Text), r.Summary)
	}
}

func TestReadRefusesByName(t *testing.T) {
	k, _ := setup(t, map[string]string{"binary": "\x7fELF\x00", "huge": ""})
	k.Must(os.Truncate(k.Abs("huge"), 5<<30))
	k.Fails("Read", at("binary"), "binary: a binary file of 5 bytes")
	k.Fails("Read", at("huge"), "the limit is 64 MB", "Grep")
	k.Fails("Read", at(""), "not a path")
}

func TestReadRefusesABrokenLinkAndAPipe(t *testing.T) {
	k, _ := setup(t, nil)
	systest.Symlink(t, "gone", k.Abs("link"))
	k.Fails("Read", at("link"), "symbolic link to gone")
	systest.Fifo(t, k.Abs("fifo"))
	k.Fails("Read", at("fifo"), "fifo: a named pipe")
}

func TestReadListsAFolder(t *testing.T) {
	k, _ := setup(t, map[string]string{"a": "", "b/c": "", "secret": ""})
	k.Grant.Hidden = func(path string) bool { return path == k.Abs("secret") }
	k.Gives("Read", at("."), "A folder:\na\nb/\n[1 name left out by permission rules.]")
	k.OK("Read", args{"file_path": ".", "limit": 1}, "set offset to 2")
}

func TestReadQuotesANameOfTwoLines(t *testing.T) {
	systest.SkipOnWindows(t, "Windows allows no line break in a name")
	k, _ := setup(t, map[string]string{"two\nlines": ""})
	k.Gives("Read", at("."), "A folder:\n\"two\\nlines\"")
}

func pngOf(tb testing.TB, width, height int) string {
	tb.Helper()
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func TestImagesAreJudgedByContent(t *testing.T) {
	k, _ := setup(t, map[string]string{"a.png": "<html>", "empty.png": "", "torn.png": pngOf(t, 9, 9)[:40], "shot.txt": pngOf(t, 9000, 90)})
	if len(k.OK("Read", at("a.png"), "<html>", "not a .png").Media)+len(k.OK("Read", at("empty.png"), "empty").Media) > 0 {
		t.Error("text was sent as an image")
	}
	k.Fails("Read", at("torn.png"), "damaged")
	if media := k.OK("Read", at("shot.txt"), "2000×20, shrunk from 9000×90").Media; len(media) != 1 || media[0].MediaType != "image/png" {
		t.Errorf("got %d blocks", len(media))
	}
}

func pdfOf(pages int) string {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /ABCDEF+CMR10 /Encoding << /Differences [10 /Omega] >> >>"}
	var kids []string
	for n := 1; n <= pages; n++ {
		text := fmt.Sprintf("BT /F1 12 Tf 9 99 Td [(Page %d)] TJ 0 -14 Td (second line) Tj ET", n)
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)+1))
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /Resources << /Font << /F1 3 0 R >> >> /Contents %d 0 R >>", len(objects)+2),
			fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(text), text))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", pages, strings.Join(kids, " "))
	body, xref := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		xref += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", body, xref, len(objects)+1, len(body))
}

func TestReadPDF(t *testing.T) {
	k, _ := setup(t, map[string]string{"short.pdf": pdfOf(2), "long.pdf": pdfOf(30), "torn.pdf": pdfOf(2)[:300]})
	if media := k.OK("Read", at("short.pdf"), "2 pages").Media; len(media) != 1 || media[0].Kind != llm.KindDocument {
		t.Errorf("got %d blocks", len(media))
	}
	k.Gives("Read", args{"file_path": "short.pdf", "pages": "2"}, "<page 2>\nPage 2\nsecond line\n[The text of pages 2-2 of 2, without pictures.]")
	k.OK("Read", at("long.pdf"), "Page 20", "set pages to 21-30")
	k.Fails("Read", args{"file_path": "long.pdf", "pages": "31-40"}, "within 1-30")
	k.Fails("Read", at("torn.pdf"), "could not be read")
	// Its root is stored inside itself.
	k.Put("deep.pdf", "%PDF-1.5\n2 0 obj\n<< /Type /XRef /Size 2 /W [1 1 1] /Root 1 0 R /Length 6 >>\nstream\n\x00\x00\x00\x02\x01\x00\nendstream\nendobj\nstartxref\n9\n%%EOF\n")
	k.Fails("Read", at("deep.pdf"), "could not be read", "stack")
}

func TestASmallWindowGetsSmallPages(t *testing.T) {
	k, f := setup(t, map[string]string{"a": strings.Repeat("ten bytes\n", 1000)})
	f.PageBytes = func() int { return 1000 }
	k.OK("Read", at("a"), "Lines 1-78 of 1000")
	k.Fails("Write", args{"file_path": "a", "content": "x"}, "only part")
}

func TestAMaskedReadIsNeverCalledUnchanged(t *testing.T) {
	k, _ := setup(t, map[string]string{"a": "hunter2"})
	k.Mask = strings.NewReplacer("hunter2", "[masked]").Replace
	k.OK("Read", at("a"))
	k.Mask = nil
	k.OK("Read", at("a"), "hunter2")
}

func TestAWrongPathNamesTheLikelyOne(t *testing.T) {
	k, _ := setup(t, map[string]string{
		"src/api/server.go": "", "web/server.go": "", "parser.ts": "", "cafe\u0301/it’s 9\u202fAM": "",
		"a\u00a0b": "no-break", "a\u2009b": "thin", "x y": "exact", "x\u00a0y": "other",
	})
	k.Fails("Read", at("api/server.go"), "did you mean src/api/server.go or web/server.go?")
	k.Fails("Read", at("parser.js"), "did you mean parser.ts?")
	k.Fails("Read", at("praser.ts"), "did you mean parser.ts?")
	k.Fails("Read", at("nothing"), "Glob")
	k.Fails("Read", at("café/it's 9 AM"), `/it\u2019s 9\u202fAM"`)
	k.Fails("Read", at("a b"), `"a\u00a0b" or "a\u2009b"`)
	k.Gives("Read", at("x y"), "1\texact")
	k.Grant.Hidden = func(path string) bool { return strings.Contains(path, "/src/") }
	k.Fails("Read", at("server.go"), "did you mean web/server.go?")
}

func TestUnsavedTextStandsInForTheDisk(t *testing.T) {
	k, f := setup(t, map[string]string{"f": "saved\r\n"})
	f.Buffer = func(context.Context, string) (string, bool) { return "typed\nmore\n", true }
	k.Gives("Read", at("f"), "1\ttyped\n2\tmore")
	k.OK("Edit", replace("f", "ore", "ost"))
	k.Holds("f", "typed\r\nmost\r\n")
}

func BenchmarkRead5KB(b *testing.B) {
	k, f := setup(b, map[string]string{"f.go": strings.Repeat("\tif err := step(ctx); err != nil {\n", 146)})
	for b.Loop() {
		f.OutOfView()
		k.Run(b.Context(), "Read", at("f.go"))
	}
}

func TestPhotosReadAtOnceFitInMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes 16 images of 12 megapixels")
	}
	var photo bytes.Buffer
	k, _ := setup(t, nil)
	k.Must(jpeg.Encode(&photo, image.NewYCbCr(image.Rect(0, 0, 4000, 3000), image.YCbCrSubsampleRatio420), nil))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var group sync.WaitGroup
	for i := range 16 {
		name := fmt.Sprint(i, ".jpg")
		k.Put(name, photo.String())
		group.Go(func() {
			if result := k.Run(t.Context(), "Read", at(name)); len(result.Media) != 1 {
				t.Error(result.Text)
			}
		})
	}
	group.Wait()
	runtime.ReadMemStats(&after)
	if grown := (after.Sys - before.Sys) >> 20; grown > 150 {
		t.Errorf("the process grew by %d MB", grown)
	}
}
