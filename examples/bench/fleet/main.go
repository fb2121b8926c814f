// Command fleet measures whether one `chaos run` keeps up with many `chaos proxy` processes.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

//go:embed scenario.tmpl
var scenario string

func main() {
	most := flag.Int("proxies", 50, "the size of the largest fleet")
	rate := flag.Int("rate", 1000, "requests a second, shared among the replicas")
	phase := flag.Duration("phase", 5*time.Second, "the length of each of the three phases")
	flag.Parse()
	log.SetFlags(0)
	if *most < 1 || *rate < 1 || *phase <= 0 {
		log.Fatal("-proxies, -rate and -phase must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Printf("%d requests/s for %v.\n\n%s\n", *rate, 3**phase, tableHead)
	keptUp := true
	for _, size := range []int{1, max(*most/5, 1), *most} {
		m, err := measure(ctx, size, *rate, *phase)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(m)
		keptUp = keptUp && m.keptUp()
	}
	if !keptUp {
		log.Fatal("the runner did not keep up")
	}
}

func measure(ctx context.Context, size, rate int, phase time.Duration) (m measurement, err error) {
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return m, err
	}
	dir, err := os.MkdirTemp("", "fleet")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	f, err := startFleet(ctx, chaos, size)
	defer f.stop()
	if err != nil {
		return m, err
	}

	file, saved := filepath.Join(dir, "scenario.yaml"), filepath.Join(dir, "history")
	text := fmt.Sprintf(scenario, strings.Join(f.controls, ", "), f.target.URL, rate, phase)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		return m, err
	}
	run, began := exec.CommandContext(ctx, chaos, "run", file, "--history", saved), time.Now()
	output, err := run.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		log.Printf("%s", output)
	} else if err != nil {
		return m, err
	}
	m = measurement{size: size, made: int(f.calls.Load()), exitCode: run.ProcessState.ExitCode()}
	m.cores = float64(run.ProcessState.UserTime()+run.ProcessState.SystemTime()) / float64(time.Since(began))
	h, err := e2e.ReadHistory(saved)
	if err != nil {
		return m, err
	}
	return m, m.read(h)
}
