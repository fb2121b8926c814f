package containers

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func namespaces(t *testing.T) []string {
	var ids []string
	for _, kind := range []string{"pid", "cgroup", "net", "mnt", "ipc", "uts"} {
		id, err := os.Readlink("/proc/self/ns/" + kind)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	return ids
}

// requireIsolation ends the test if a kubelet could reach the machine's processes or settings from here.
// A kubelet kills and moves processes by their ids and cgroups, so it must see none but the sandbox's.
func requireIsolation(t *testing.T, outside []string) {
	inside := namespaces(t)
	if len(outside) != len(inside) || slices.ContainsFunc(inside, func(id string) bool { return slices.Contains(outside, id) }) {
		t.Fatalf("the sandbox's namespaces %v must all differ from the machine's %v", inside, outside)
	}
	// The root of a tree that reaches above the sandbox's own group is shown as "/..".
	for root := range strings.FieldsSeq(Run(t, "findmnt", "--raw", "--noheadings", "--types=cgroup,cgroup2", "--output=FSROOT")) {
		if root != "/" {
			t.Fatalf("the sandbox can see the cgroups below %s", root)
		}
	}
	for path := range strings.FieldsSeq(Run(t, "find", "/proc/sys", "/sys",
		"(", "-path", "/proc/sys/net", "-o", "-path", "/sys/fs/cgroup", ")", "-prune", "-o", "-type", "f", "-writable", "-print")) {
		if Run(t, "stat", "--file-system", "--format=%T", path) != "tmpfs\n" {
			t.Fatalf("the sandbox can write to the machine's %s", path)
		}
	}
}
