package scenarios_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// TestRecipesLoadAsTheyStand gives each recipe nothing but the file with which the page begins.
func TestRecipesLoadAsTheyStand(t *testing.T) {
	page := readFile(t, "../docs/recipes.md")
	blocks := yamlBlock.FindAllStringSubmatch(page, -1)
	if questions := strings.Count(page, "\n- ["); questions == 0 || len(blocks) != 1+questions {
		t.Fatalf("the page asks %d questions, and has %d blocks of YAML", questions, len(blocks))
	}
	for _, recipe := range blocks[1:] {
		dir := writeFiles(t, map[string]string{"_shop.yaml": blocks[0][1], "recipe.yaml": recipe[1]})
		file, err := scenarios.Load(filepath.Join(dir, "recipe.yaml"), scenarios.Options{Values: map[string]string{"env.PWD": dir}})
		if err != nil {
			t.Error(err)
		} else if len(resolve(t, file, nil).Expectations()) == 0 {
			t.Errorf("this recipe checks nothing:\n%s", recipe[1])
		}
	}
}
