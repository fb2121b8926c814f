package traffic

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
)

// commandSender makes one request of each run of the user's command.
type commandSender struct {
	spec    scenarios.Traffic
	target  string
	starved func(from, to time.Time)
}

func (s commandSender) send(ctx context.Context, as identity, _ stopwatch) (history.Response, error) {
	command := scenarios.Command{Shell: as.fill(s.spec.Command.Shell)}
	for _, arg := range s.spec.Command.Args {
		command.Args = append(command.Args, as.fill(arg))
	}
	var output process.Tail
	err := process.Run(ctx, process.Spec{Command: command, Dir: s.spec.Dir, Output: &output, Starved: s.starved, Env: map[string]string{
		"CHAOS_TARGET": s.target, "CHAOS_REQUEST_ID": as.id, "TRACEPARENT": as.traceparent,
	}})
	response := history.Response{Body: output.String(), Partial: output.Cut()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		response.Status, response.Header = http.StatusOK, http.Header{"Exit-Code": {"0"}}
	case exited:
		response.Status, response.Header = http.StatusInternalServerError, http.Header{"Exit-Code": {strconv.Itoa(exit.ExitCode())}}
	case ctx.Err() != nil:
		return response, err
	default:
		return response, notSent{err}
	}
	return response, nil
}

func (commandSender) close() {}

// CommandText is a command as people read it.
func CommandText(command scenarios.Command) string {
	return command.Shell + strings.Join(command.Args, " ")
}
