package file

import "testing"

func TestAFileThatAPatchRemovedIsNoNewsToTheModel(t *testing.T) {
	k, f := setup(t, map[string]string{"deleted": "a\n", "moved": "b\n"})
	k.Tools = append(k.Tools, f.PatchTool())
	k.OK("Read", at("deleted"))
	k.OK("Read", at("moved"))
	k.OK("apply_patch", args{"input": "*** Begin Patch\n*** Delete File: deleted\n*** Update File: moved\n*** Move to: new\n-b\n+c\n*** End Patch"})
	if changed := f.ChangedOnDisk(); len(changed) > 0 {
		t.Errorf("reported as changed by someone else: %q", changed)
	}
}
