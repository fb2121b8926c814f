package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestCIRecipes(t *testing.T) {
	page, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	recipes := regexp.MustCompile("(?s)```yml\r?\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(recipes) != 2 {
		t.Fatalf("found %d recipes, want GitHub's and GitLab's", len(recipes))
	}
	for _, line := range regexp.MustCompile("chaos (run|check) [^`\n]+").FindAllString(string(page), -1) {
		checkExample(t, line)
	}

	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: actionlint is not on PATH")
	}
	lint := exec.Command("actionlint", "-")
	lint.Stdin = strings.NewReader(recipes[0][1])
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, output)
	}
}
