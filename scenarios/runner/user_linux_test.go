package runner_test

import (
	"os"
	"testing"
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
