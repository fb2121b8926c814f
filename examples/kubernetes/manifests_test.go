package kubernetes

import (
	"strings"
	"testing"
)

func testJob(t *testing.T, c *cluster) {
	job := c.kubectl(t, "", "create", "--warnings-as-errors", "--filename=job.yml", "--output=name")
	got := c.kubectl(t, "", "get", job, "--output=jsonpath={.spec.backoffLimit} {.spec.template.spec.restartPolicy}")
	if got != "0 Never" {
		t.Errorf("backoffLimit and restartPolicy are %q, so a failed run would be repeated", got)
	}
	// Only a pod is held to the namespace's security level and needs its service account to exist.
	c.addPod(t, c.podSpec(t, job), "runner", "runner", "127.0.0.1", true)
}

func testRBAC(t *testing.T, c *cluster) {
	for _, args := range [][]string{
		{"get", "secrets"},
		{"get", "pods", "--namespace=default"},
		{"delete", "pod", "other", "--namespace=default"},
		{"delete", "deployment", "shop"},
		{"run", "extra", "--image=chaos"},
	} {
		if _, err := c.try("", append(args, "--context=runner")...); err == nil || !strings.Contains(err.Error(), `User "system:serviceaccount:chaos-example:chaos-runner" cannot`) {
			t.Errorf("%q: got %v, want it forbidden", args, err)
		}
	}
}
