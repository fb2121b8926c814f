package main

import "github.com/spf13/cobra"

var completionExamples = map[string]string{
	"bash":       "  chaos completion bash > ~/.local/share/bash-completion/completions/chaos",
	"zsh":        `  chaos completion zsh > "${fpath[1]}/_chaos"`,
	"fish":       "  chaos completion fish > ~/.config/fish/completions/chaos.fish",
	"powershell": "  chaos completion powershell | Out-String | Invoke-Expression",
}

// addBuiltInCommands adds cobra's help and completion commands, with examples like any other's.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  chaos help run"
		case "completion":
			cmd.Short, cmd.Example = "Print a shell's completion script", completionExamples["zsh"]
			for _, shell := range cmd.Commands() {
				shell.Example = completionExamples[shell.Name()]
			}
		}
	}
}
