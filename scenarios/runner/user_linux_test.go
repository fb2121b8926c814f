package runner_test

import (
	"os"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

func TestServicesRunAsTheirUsers(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	start(t, load(t, `
services:
  first:
    user: nobody
    dir: /
    files: {etc/conf: text}
    command: cd "${run.dir}" && echo more >>etc/conf && echo $USER $(id -un) >etc/who && exec sleep 600
    ready: {command: 'grep -qx "nobody nobody" "${run.dir}/etc/who"'}
  second:
    user: 1
    dir: /
    command: id -u >"${run.dir}/who" && exec sleep 600
    ready: {command: 'grep -qx 1 "${run.dir}/who"'}
`, ""))
}

func TestAFolderThatTheUserCannotEnterIsNamed(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	file := load(t, "services: {app: {user: nobody, command: sleep 600, dir: "+dir+"}}\nphases: [{for: 1s}]", "")
	wantEnding(t, runner.Run(t.Context(), file, runner.Options{}), history.SetupFailed, "to enter its dir, "+dir)
}
