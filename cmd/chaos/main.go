// Chaos puts fault-injecting proxies around a service, drives traffic at it, and judges from the wire how it copes.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

func main() {
	log.SetFlags(log.LstdFlags | log.Lmsgprefix)
	log.SetPrefix("chaos: ")
	ctx := interruptible()
	stdout := &watchedWriter{File: os.Stdout}
	root := newRootCommand()
	root.SetOut(stdout)
	root.SetArgs(arguments(os.Args))

	err := root.ExecuteContext(ctx)
	code := exitCodeOf(err)
	if err != nil && err.Error() != "" {
		fmt.Fprintln(os.Stderr, "chaos:", display.Defuse(display.Clean(strings.TrimRight(err.Error(), "\n"))))
	}
	if lost := stdout.Err(); lost != nil {
		fmt.Fprintln(os.Stderr, "chaos: output was lost:", lost)
		if code == exitPass {
			code = exitInconclusive
		}
	}
	exiting.Lock()
	os.Exit(code)
}
