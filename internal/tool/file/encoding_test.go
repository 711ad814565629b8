package file

import "testing"

const chineseInGBK = "// \xd6\xd0\xce\xc4\r\nx = 1\r\n"

func TestAStatedEncodingHoldsForEditsAndAcrossAResume(t *testing.T) {
	k, f := setup(t, map[string]string{"a.c": chineseInGBK})
	digests := map[string]string{}
	f.OnSeen = func(path, digest string) { digests[path] = digest }
	k.OK("Read", at("a.c"), "not valid UTF-8", "encoding", "fileEncodings")
	k.Fails("Edit", args{"file_path": "a.c", "old_string": "1", "new_string": "'文'"}, "Read it with its encoding")
	k.OK("Read", args{"file_path": "a.c", "encoding": "GBK"}, "1\t// 中文\n", "Read as gbk")
	k.Fails("Edit", args{"file_path": "a.c", "old_string": "中文", "new_string": "😀"}, "gbk, has no '😀'")
	k.OK("Edit", args{"file_path": "a.c", "old_string": "中文", "new_string": "文\n// 中"})
	k.Holds("a.c", "// \xce\xc4\r\n// \xd6\xd0\r\nx = 1\r\n")

	k.Encodings = nil
	resumed := New(k.Workspace)
	resumed.Restore(digests)
	k.Tools = resumed.Tools()
	k.OK("Write", args{"file_path": "a.c", "content": "// 中文\nx = 1\n"})
	k.Holds("a.c", chineseInGBK)
}

func TestAFileThatWasConvertedIsNotMixedUnseen(t *testing.T) {
	k, _ := setup(t, map[string]string{"a.c": chineseInGBK})
	k.OK("Read", args{"file_path": "a.c", "encoding": "gbk"})
	k.Put("a.c", "// 中文\nx = 1\n")
	change := args{"file_path": "a.c", "old_string": "x = 1\n", "new_string": "x = '文'\n"}
	k.Fails("Edit", change, "Read it again")
	k.OK("Read", at("a.c"), "also valid UTF-8")
	k.Gives("Read", args{"file_path": "a.c", "encoding": "utf-8"}, "1\t// 中文\n2\tx = 1")
	k.OK("Edit", change)
	k.Holds("a.c", "// 中文\nx = '文'\n")
}

func TestWhatAStatedEncodingCannotDo(t *testing.T) {
	k, _ := setup(t, map[string]string{"marked": "\xef\xbb\xbf中", "wide": "a\x00\n\x00", "plain": "password"})
	k.Gives("Read", args{"file_path": "marked", "encoding": "gbk"}, "1\t中")
	k.Fails("Read", at("wide"), "set encoding")
	k.OK("Read", args{"file_path": "wide", "encoding": "utf-16le"}, "1\ta\n")
	k.Fails("Read", args{"file_path": "plain", "encoding": "utf-16le"}, "too few NUL bytes")
	k.Fails("Read", args{"file_path": "plain", "encoding": "ansi"}, "not a known encoding")
	k.Gives("Read", at("plain"), "1\tpassword")
}
