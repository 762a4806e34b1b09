package par

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"
)

func TestAUsersLoopsCallNoSmallHelper(t *testing.T) {
	assembly, err := exec.Command("go", "build", "-gcflags=-S", "./testdata/user").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, assembly)
	}
	if !regexp.MustCompile(`CALL\s.*share\.Run\(`).Match(assembly) {
		t.Fatal("the listing lacks the generic code")
	}
	helper := regexp.MustCompile(`CALL\s\S*(slice\.OneIf|atomic\.\(\*Bool\)\.Load|math\.(IsNaN|Float64bits))\(`)
	if calls := helper.FindAllString(string(assembly), -1); calls != nil {
		t.Errorf("not inlined: %q", slices.Compact(slices.Sorted(slices.Values(calls))))
	}
}
