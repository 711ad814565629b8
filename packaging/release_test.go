// Package packaging checks what packaging/build wrote into the folder LATHE_TEST_RELEASE.
// Here is what can be told from the files. .ci/packages also runs them.
package packaging

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var release = os.Getenv("LATHE_TEST_RELEASE")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// assets names the release's files that match, of which there must be some.
func assets(t *testing.T, pattern string) []string {
	if release == "" {
		t.Skip("LATHE_TEST_RELEASE is not set; .ci/packages runs this")
	}
	names := must(fs.Glob(os.DirFS(release), pattern))
	if len(names) == 0 {
		t.Fatalf("the release has no %s", pattern)
	}
	return names
}

func read(name string) []byte { return must(os.ReadFile(filepath.Join(release, name))) }

func checksum(name string) string { return fmt.Sprintf("%x", sha256.Sum256(read(name))) }

// unpack gives one file of an archive.
func unpack(archive, name string) []byte {
	if folder, ok := strings.CutSuffix(archive, ".zip"); ok {
		packed := read(archive)
		return must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(packed), int64(len(packed)))), folder+"/"+name))
	}
	return must(exec.Command("tar", "-xzOf", filepath.Join(release, archive), strings.TrimSuffix(archive, ".tar.gz")+"/"+name).Output())
}

func TestChecksumsListEveryFile(t *testing.T) {
	var want strings.Builder
	for _, name := range assets(t, "*") {
		if name != "checksums.txt" {
			fmt.Fprintf(&want, "%s  %s\n", checksum(name), name)
		}
	}
	if got := string(read("checksums.txt")); got != want.String() {
		t.Errorf("got\n%s\nwant\n%s", got, &want)
	}
}

func TestFormulaNamesEveryArchive(t *testing.T) {
	archives := assets(t, "*.tar.gz")
	for _, name := range archives {
		entry := `url "http\S+/` + regexp.QuoteMeta(name) + `"\s+sha256 "` + checksum(name) + `"`
		if !regexp.MustCompile(entry).Match(read("lathe.rb")) {
			t.Errorf("the formula lacks %s", entry)
		}
	}
	for _, installed := range regexp.MustCompile(`\.install "(.*)"`).FindAllSubmatch(read("lathe.rb"), 5) {
		if len(unpack(archives[0], string(installed[1]))) == 0 {
			t.Errorf("%s is empty", installed[1])
		}
	}
}

func TestManifestNamesTheZip(t *testing.T) {
	archive := assets(t, "*.zip")[0]
	entry := gjson.GetBytes(read("lathe.json"), "architecture.64bit")
	if !gjson.ValidBytes(read("lathe.json")) ||
		path.Base(entry.Get("url").Str) != archive ||
		entry.Get("hash").Str != checksum(archive) ||
		entry.Get("bin.0").Str != strings.TrimSuffix(archive, ".zip")+"/bin/lathe.exe" {
		t.Errorf("the manifest is %s", read("lathe.json"))
	}
}

// The oracle is the list of modules that Go writes into the binary.
func TestEveryModuleHasItsLicence(t *testing.T) {
	for _, archive := range assets(t, "lathe-*-*-a??64.*") {
		name := "bin/lathe"
		if strings.HasSuffix(archive, ".zip") {
			name += ".exe"
		}
		licences := unpack(archive, "share/doc/lathe/copyright")
		for _, module := range must(buildinfo.Read(bytes.NewReader(unpack(archive, name)))).Deps {
			if !regexp.MustCompile(`(?m)^==== ` + regexp.QuoteMeta(module.Path) + `/[^/\n]+$`).Match(licences) {
				t.Errorf("%s lacks the licence of %s", archive, module.Path)
			}
		}
	}
}

func TestLinuxIsStaticWithLargeStacks(t *testing.T) {
	for _, archive := range assets(t, "*-linux-*.tar.gz") {
		file := must(elf.NewFile(bytes.NewReader(unpack(archive, "bin/lathe"))))
		var stack uint64
		for _, segment := range file.Progs {
			if segment.Type == elf.PT_INTERP {
				t.Errorf("%s is not static", archive)
			}
			if segment.Type == elf.PT_GNU_STACK {
				stack = segment.Memsz
			}
		}
		// musl takes its threads' stack size from there. Its own 128 KB is a sixty-fourth of glibc's.
		if stack < 8<<20 {
			t.Errorf("%s has stacks of %d bytes", archive, stack)
		}
		if file.Section(".debug_info") != nil {
			t.Errorf("%s has debugging information, which names the folders that it was built in", archive)
		}
	}
}

func TestWindowsNeedsOnlySystemLibraries(t *testing.T) {
	file := must(pe.NewFile(bytes.NewReader(unpack(assets(t, "*.zip")[0], "bin/lathe.exe"))))
	system := regexp.MustCompile(`(?i):(kernel32|ntdll|api-ms-win-.*)\.dll$`)
	for _, symbol := range must(file.ImportedSymbols()) {
		if !system.MatchString(symbol) {
			t.Errorf("it imports %s", symbol)
		}
	}
	if subsystem := file.OptionalHeader.(*pe.OptionalHeader64).Subsystem; subsystem != pe.IMAGE_SUBSYSTEM_WINDOWS_CUI {
		t.Errorf("its subsystem is %d, not the console", subsystem)
	}
}

// Load commands, from <mach-o/loader.h>.
const loadUUID, loadSignature, loadBuildVersion = 0x1b, 0x1d, 0x32

func TestMacOSWouldLoadIt(t *testing.T) {
	for _, archive := range assets(t, "*-darwin-*.tar.gz") {
		program := unpack(archive, "bin/lathe")
		file := must(macho.NewFile(bytes.NewReader(program)))
		commands := map[uint32][]byte{}
		for _, load := range file.Loads {
			commands[file.ByteOrder.Uint32(load.Raw())] = load.Raw()[8:]
		}
		if minimum := file.ByteOrder.Uint32(commands[loadBuildVersion][4:]); minimum != 12<<16 {
			t.Errorf("%s needs macOS %x", archive, minimum)
		}
		if len(bytes.Trim(commands[loadUUID], "\x00")) == 0 {
			t.Errorf("%s has no UUID", archive)
		}
		want := []string{
			"/System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation",
			"/System/Library/Frameworks/Security.framework/Versions/A/Security",
			"/usr/lib/libSystem.B.dylib", "/usr/lib/libresolv.9.dylib",
		}
		if got := slices.Sorted(slices.Values(must(file.ImportedLibraries()))); !slices.Equal(got, want) {
			t.Errorf("%s loads %q", archive, got)
		}
		if file.Cpu == macho.CpuArm64 { // which runs nothing unsigned
			checkSignature(t, program, file.ByteOrder.Uint32(commands[loadSignature]))
		}
	}
}

// checkSignature hashes each page as the kernel does. The layout is that of xnu's cs_blobs.h.
func checkSignature(t *testing.T, program []byte, start uint32) {
	signature := program[start:]
	directory := signature[binary.BigEndian.Uint32(signature[16:]):]
	hashes := directory[binary.BigEndian.Uint32(directory[16:]):]
	if limit := binary.BigEndian.Uint32(directory[32:]); limit != start {
		t.Fatalf("the signature covers %d bytes of %d", limit, start)
	}
	for page := range slices.Chunk(program[:start], 1<<directory[39]) {
		if sha256.Sum256(page) != [sha256.Size]byte(hashes) {
			t.Fatal("a page does not match the signature")
		}
		hashes = hashes[sha256.Size:]
	}
}
