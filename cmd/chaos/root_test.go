package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	root := newRootCommand()
	for commands := []*cobra.Command{root}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		cmd := commands[0]
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary, or an example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			checkExample(t, line)
		}
	}
}

// checkExample requires that a line's command has the long flags that the line gives it.
func checkExample(t *testing.T, line string) {
	words := strings.Fields(line)
	start := slices.Index(words, "chaos")
	if start < 0 || strings.HasPrefix(words[0], "#") {
		return
	}
	cmd, args, err := newRootCommand().Find(words[start+1:])
	if err != nil {
		t.Errorf("%s: %v", strings.TrimSpace(line), err)
		return
	}
	for _, arg := range args {
		if slices.Contains([]string{"|", "&&", "#", "--"}, arg) || cmd.DisableFlagParsing {
			return
		}
		flag, _, _ := strings.Cut(arg, "=")
		if name, isFlag := strings.CutPrefix(flag, "--"); isFlag && cmd.Flag(name) == nil {
			t.Errorf("%s: there is no %s", strings.TrimSpace(line), flag)
		}
	}
}
