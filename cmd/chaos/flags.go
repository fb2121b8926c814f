package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/scenarios/runner"
)

// filterFlag is a regular expression that ignores case, or nil.
type filterFlag struct{ pattern *regexp.Regexp }

func (f *filterFlag) String() string { return "" }
func (f *filterFlag) Type() string   { return "REGEXP" }

func (f *filterFlag) Set(text string) (err error) {
	f.pattern, err = regexp.Compile("(?i)" + text)
	return err
}

func (f *filterFlag) matches(name, path string) bool {
	return f.pattern == nil || f.pattern.MatchString(name) || f.pattern.MatchString(path)
}

func (f *filterFlag) add(cmd *cobra.Command) {
	cmd.Flags().Var(f, "filter", "only the scenarios whose name or path matches, in any case")
}

var errNothingMatches = errors.New("--filter matches no scenario's name or path")

func addReportFlags(cmd *cobra.Command, paths *publish.Paths) {
	flags := cmd.Flags()
	flags.StringVar(&paths.JSON, "json", "", "write a JSON report to `FILE` (- for the standard output)")
	flags.StringVar(&paths.JUnit, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&paths.Markdown, "markdown", "", "write a Markdown report to `FILE`")
	addHTMLFlag(cmd, paths)
}

func addHTMLFlag(cmd *cobra.Command, paths *publish.Paths) {
	cmd.Flags().StringVar(&paths.HTML, "html", "", "write a report with a timeline to `FILE`, as one offline page")
}

func addRunnerFlags(cmd *cobra.Command, options *runner.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Bind, "bind", "", "the `HOST` that proxies and the alert receiver listen on (default: loopback)")
	flags.StringVar(&options.Advertise, "advertise", "", "the `HOST` by which a target in a container reaches them")
	flags.StringVar(&options.Browser, "browser", "", "the `PATH` of Chromium or Chrome, for browser traffic")
}

func checkRunnerFlags(options runner.Options) error {
	return errors.Join(checkHost("--bind", options.Bind), checkHost("--advertise", options.Advertise))
}

// needs is like cobra's argument counts, but says what is missing.
func needs(what string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > most {
			return fmt.Errorf("%s takes %s\nSee '%s --help'", cmd.Name(), what, cmd.CommandPath())
		}
		return nil
	}
}

func completeScenarios(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}
