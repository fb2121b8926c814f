package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/demo/shop"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/cmd/chaos/internal/suite"
)

//go:embed all:scenarios
var scenarioFiles embed.FS

// Player runs demos.
type Player struct {
	Terminal *terminal.Terminal
	// Wait, if set, holds up each phase after a run's first.
	Wait func(context.Context)
	// Ran, if set, gets the outcome of each run.
	Ran func(suite.Outcome)
}

// PlayTour runs [Tour], and returns its verdict.
func (p Player) PlayTour(ctx context.Context) (assert.Verdict, error) {
	p.Terminal.Println("A built-in shop takes orders while its payments service hangs.\nEvery verdict comes from what crossed the wire.")
	result, err := p.run(ctx, Tour, "protected", Tour.added)
	if err == nil && ctx.Err() == nil {
		p.Terminal.Println("\nNext: chaos demo --list   failure modes, with and without the defence" +
			"\n      chaos demo --ui     break the shop by hand, in a browser" +
			"\n      chaos init          a scenario for your own service")
	}
	return result.Verdict, err
}

// Play runs the naive shop and then the protected one, and compares them. The verdict is the protected shop's,
// except that a demo whose naive shop did not fail has shown nothing.
func (p Player) Play(ctx context.Context, d Demo) (assert.Verdict, error) {
	p.Terminal.Println(fmt.Sprintf("%s: %s", d.Name, d.Summary))
	naive, err := p.run(ctx, d, "naive", d.shared)
	if err != nil || ctx.Err() != nil {
		return assert.Inconclusive, err
	}
	protected, err := p.run(ctx, d, "protected", slices.Concat(d.shared, d.added))
	if err != nil || ctx.Err() != nil {
		return assert.Inconclusive, err
	}
	if d.traffic != "" {
		p.Terminal.Paragraph(fmt.Sprintf("Below, requests and latency are those of %s alone.", d.traffic))
	}
	p.Terminal.SideBySide([2]string{"naive", "protected"}, [2]report.Scenario{naive, protected})
	switch {
	case protected.Verdict != assert.Pass:
		return protected.Verdict, errors.New("the protected shop should have passed; on a busy machine, try again")
	case naive.Verdict != assert.Fail:
		return assert.Inconclusive, errors.New("the naive shop should have failed; on a busy machine, try again")
	}
	p.Terminal.Paragraph("Why: " + d.why)
	return assert.Pass, nil
}

func (p Player) run(ctx context.Context, d Demo, kind string, defences []string) (report.Scenario, error) {
	dir, err := os.MkdirTemp("", "chaos-demo-")
	if err != nil {
		return report.Scenario{}, err
	}
	defer os.RemoveAll(dir)
	entry, err := load(dir, d, defences)
	if err != nil {
		return report.Scenario{}, err
	}
	if len(defences) == 0 {
		defences = []string{"no defences"}
	}
	entry.Scenario.Name = fmt.Sprintf("The %s shop (%s)", kind, strings.Join(defences, ", "))

	runner := suite.Runner{Terminal: p.Terminal}
	if p.Wait != nil {
		runner.Options.BeforePhase = func(ctx context.Context, phase string) {
			if phase != entry.Scenario.Phases[0].Name {
				p.Terminal.Println(fmt.Sprintf("Press a key for the next phase: %s", phase))
				p.Wait(ctx)
			}
		}
	}
	outcome := runner.Run(ctx, entry, 0)
	result := outcome.Result
	// The files are about to go, so nothing may point at them.
	result.Name, result.File, result.Rerun = entry.Scenario.Name, "", ""
	for i := range result.Checks {
		result.Checks[i].File = ""
	}
	p.Terminal.Result(result)
	if p.Ran != nil {
		p.Ran(suite.Outcome{Result: result, Run: outcome.Run})
	}
	if h := outcome.Run.History; h != nil && d.traffic != "" {
		result.Phases = phasesOf(*h, d.traffic)
	}
	return result, nil
}

// phasesOf sums up the phases as one traffic saw them.
func phasesOf(h history.History, traffic string) []report.Phase {
	var chosen []history.Request
	for _, request := range h.AllRequests().From(0) {
		if request.Traffic == traffic {
			chosen = append(chosen, *request)
		}
	}
	var calls []history.Call
	for _, call := range h.AllCalls().From(0) {
		calls = append(calls, *call)
	}
	h.Archive, h.Requests, h.Calls = nil, chosen, calls
	return report.Summarize("", &h, assert.Report{}).Phases
}

func load(dir string, d Demo, defences []string) (suite.Entry, error) {
	self, err := os.Executable()
	if err != nil {
		return suite.Entry{}, err
	}
	if err := os.CopyFS(dir, scenarioFiles); err != nil {
		return suite.Entry{}, err
	}
	entry := suite.Load(filepath.Join(dir, "scenarios", d.Name+".yaml"), map[string]string{"chaos": self, "defences": strings.Join(defences, ",")})
	return entry, entry.Err
}

// ServeShop is the service of the demos' scenarios, which set it up through its environment.
func ServeShop(ctx context.Context) error {
	server := http.Server{ReadHeaderTimeout: time.Minute, Addr: cmp.Or(os.Getenv("SHOP_LISTEN"), "127.0.0.1:0"), Handler: shop.New(shop.Config{
		Defences: strings.Split(os.Getenv("SHOP_DEFENCES"), ","),
		Payments: os.Getenv("SHOP_PAYMENTS"),
		Standby:  os.Getenv("SHOP_STANDBY"),
		Recs:     os.Getenv("SHOP_RECS"),
		Reports:  os.Getenv("SHOP_REPORTS"),
		Alerts:   os.Getenv("SHOP_ALERTS"),
	})}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return err
	}
	return nil
}
