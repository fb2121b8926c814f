package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/demo"
	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/faultproxy/control"
)

type demoCommand struct {
	list, step bool
	paths      publish.Paths
	control    controlFlags
}

func newDemoCommand() *cobra.Command {
	var c demoCommand
	cmd := &cobra.Command{
		Use:   "demo [NAME]",
		Short: "Show failure modes on a built-in shop",
		Long: `Demo runs real scenarios against a shop that is built into this program, and needs nothing else.
Without a name it shows a protected shop getting through an outage. A named demo runs a naive and a
protected shop under the same fault, and ends with the two side by side.

It exits 0 if the protected shop passed and the naive one failed.`,
		Example: `  chaos demo
  chaos demo --list
  chaos demo retry-storm --step
  chaos demo retry-storm --html report.html
  chaos demo --ui`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	for _, d := range demo.All {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(d.Name, d.Summary))
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.list, "list", false, "list the demos")
	flags.BoolVar(&c.step, "step", false, "wait for a key between phases")
	addHTMLFlag(cmd, &c.paths)
	flags.BoolVar(&c.control.ui, "ui", false, "serve a page on which to break the shop by hand")
	flags.StringVar(&c.control.addr, "control", "", "serve that page at `ADDR` (default "+control.DefaultAddr+")")
	return cmd
}

func (c *demoCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.list && c.control.ui, (c.list || c.control.ui) && (c.step || len(args) > 0 || c.paths.HTML != ""):
		return errors.New("--list and --ui each stand alone, without a demo's name, --step or --html")
	case c.control.addr != "" && !c.control.ui:
		return errors.New("--control says where --ui is served; add --ui")
	case c.list:
		for _, d := range demo.All {
			cmd.Printf("%-17s%s\n", d.Name, d.Summary)
		}
		return nil
	case c.control.ui:
		return c.servePlayground(cmd)
	case len(args) == 0:
		return c.play(cmd, demo.Player.PlayTour)
	}
	d, err := demo.Find(args[0])
	if err != nil {
		return err
	}
	return c.play(cmd, func(p demo.Player, ctx context.Context) (assert.Verdict, error) { return p.Play(ctx, d) })
}

func (c *demoCommand) play(cmd *cobra.Command, play func(demo.Player, context.Context) (assert.Verdict, error)) error {
	if err := c.paths.Check(nil); err != nil {
		return err
	}
	ctx, interrupt := context.WithCancel(cmd.Context())
	defer interrupt()
	publisher := publish.New(c.paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
	player := demo.Player{Terminal: publisher.Terminal, Ran: publisher.Keep}
	if c.step {
		player.Wait = func(ctx context.Context) { demo.WaitForKey(ctx, os.Stdin, interrupt) }
	}
	verdict, err := play(player, ctx)
	unwritten := publisher.FinishHTML()
	switch {
	case ctx.Err() != nil:
		return withExit(exitInterrupted, unwritten)
	case unwritten != nil && verdict == assert.Pass:
		verdict = assert.Inconclusive
	}
	return withExit(exitCodeOf(exitForVerdict(verdict)), errors.Join(err, unwritten))
}

func (c *demoCommand) servePlayground(cmd *cobra.Command) error {
	options, err := c.control.options(true)
	if err != nil {
		return err
	}
	var registry control.Registry
	defer registry.Close()
	playground, err := demo.StartPlayground(&registry)
	if err != nil {
		return withExit(exitInconclusive, err)
	}
	defer playground.Close()
	c.control.panel = playground.Panel
	server, err := c.control.serve(cmd, &registry, options)
	if errors.Is(err, control.ErrUnprotected) {
		return fmt.Errorf("%w; use a loopback address, or set CHAOS_TOKEN", control.ErrUnprotected)
	}
	if err != nil {
		return withExit(exitInconclusive, err)
	}
	defer server.Close()
	cmd.Printf("Open %s/ui/ and switch on a fault. Ctrl-C ends the demo.\n", server.URL())
	select {
	case <-cmd.Context().Done():
		return nil
	case err := <-server.Done():
		return withExit(exitInconclusive, err)
	}
}

func newDemoShopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo-shop",
		Short:   "Serve the shop that 'chaos demo' runs as its service",
		Example: "  chaos demo-shop",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo.ServeShop(cmd.Context()) },
	}
}
