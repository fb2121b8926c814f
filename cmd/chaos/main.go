// Chaos puts fault-injecting proxies around a service, drives traffic at it, and judges from the wire how it copes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

func main() {
	log.SetFlags(log.LstdFlags | log.Lmsgprefix)
	log.SetPrefix("chaos: ")
	ctx, interrupt := context.WithCancel(context.Background())
	stdout, stderr := newOutputs(ctx)
	log.SetOutput(stderr)
	handleSignals(interrupt, stderr)
	root := newRootCommand()
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetArgs(arguments(os.Args))

	err := root.ExecuteContext(ctx)
	code := exitCodeOf(err)
	if err != nil && err.Error() != "" {
		fmt.Fprintln(stderr, "chaos:", display.Defuse(display.Clean(strings.TrimRight(err.Error(), "\n"))))
	}
	if lost := stdout.Flush(); lost != nil {
		fmt.Fprintln(stderr, "chaos: output was lost:", lost)
		if code == exitPass {
			code = exitInconclusive
		}
	}
	_ = stderr.Flush() // There is nowhere left to report it.
	exiting.Lock()
	os.Exit(code)
}
