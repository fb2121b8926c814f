package daemon

import (
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// MariaDB runs a new server until the test ends. Its user root has no password.
func MariaDB(t testing.TB, flags ...string) (addr string) {
	t.Helper()
	e2e.Require(t, "mariadbd", "mariadb-install-db")
	install := []string{"--auth-root-authentication-method=normal", "--skip-test-db"}
	return startMySQL(t, "mariadb-install-db", install, "mariadbd", append(flags, "--innodb-log-file-size=8M"))
}

// MySQL is like MariaDB, for Oracle's server. That one has TLS and caching_sha2_password by default.
func MySQL(t testing.TB, flags ...string) (addr string) {
	t.Helper()
	version, _ := exec.Command("mysqld", "--version").Output()
	if len(version) == 0 || strings.Contains(string(version), "MariaDB") {
		e2e.Missing(t, "MySQL's own mysqld is not on PATH")
	}
	return startMySQL(t, "mysqld", []string{"--initialize-insecure"}, "mysqld", append(flags, "--mysqlx=off", "--skip-log-bin", "--performance-schema=off"))
}

func startMySQL(t testing.TB, installer string, install []string, server string, flags []string) (addr string) {
	t.Helper()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	common := func(more ...string) []string {
		return append([]string{"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(dir, "data"), "--innodb-flush-log-at-trx-commit=0"}, more...)
	}
	if output, err := exec.CommandContext(t.Context(), installer, common(install...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", installer, err, output)
	}
	addr, port := porttest.Reserve(t)
	// The socket's path is relative, since a test's folder can be too long for one.
	flags = append(flags, "--bind-address=127.0.0.1", "--port="+port, "--socket=socket", "--max-allowed-packet=64M", "--local-infile=1")
	Start(t, exec.Command(server, common(flags...)...)).AwaitPort(addr)
	return addr
}
