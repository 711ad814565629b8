package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestAPrivateFolderAdmitsOnlyItsUser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "lathe", "state")
	if err := MakePrivate(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "key"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	descriptor, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	if list := descriptor.String(); strings.Count(list, "(") != 2 || !strings.Contains(list, ";SY)") {
		t.Errorf("its access list is %s", list)
	}
}
