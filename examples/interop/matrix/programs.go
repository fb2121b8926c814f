package matrix

import (
	"slices"
	"sync"
	"time"
)

// A program stands in for the Go target, and takes those of its flags that its cases use.
type program struct {
	name string
	// command starts it from the folder of the scenarios.
	command string
	// needs must be on PATH.
	needs []string
}

var (
	gunicorn    = program{name: "gunicorn", command: "sh ../programs/gunicorn.sh", needs: []string{"gunicorn"}}
	nodeCluster = program{name: "cluster", command: "node ../programs/cluster.cjs", needs: []string{"node", "npm"}}
	jvm         = program{name: "jvm", command: "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC ../programs/Target.java", needs: []string{"java", "javac"}}
)

// A database is what the Go target calls in place of an HTTP stub.
type database struct {
	name  string
	needs []string
	// vars are those of _database.yaml that differ from PostgreSQL's.
	vars map[string]string
}

var databases = []database{
	{name: "postgres", needs: []string{"pg_isready"}},
	{name: "mysql", needs: []string{"mariadb-admin"}, vars: map[string]string{
		"url_path": "shop", "ready": "mariadb-admin --no-defaults ping -h 127.0.0.1 -P", "conflict": "deadlock",
	}},
	{name: "redis", needs: []string{"redis-server"}, vars: map[string]string{
		"url_path": "0", "ready": `ping() { redis-cli -p "$1" ping; }; ping`, "conflict": "oom",
		"write_query": "", "commit_query": "", "write_command": "RPUSH", "commit_command": "EXEC",
	}},
}

// heavyWarmUp is how long a heavy target takes a whole core after it starts.
const heavyWarmUp = 2 * time.Second

var heavyStart sync.Mutex

// Heavy reports whether the cell starts a Node, Python or Java program, or an SQL server.
func (c Cell) Heavy() bool {
	return slices.ContainsFunc(c.Programs, func(name string) bool {
		return slices.Contains([]string{"node", "gunicorn", "java", "pg_isready", "mariadb-admin"}, name)
	})
}

// AwaitTurn spaces out the starts of heavy targets, which would otherwise starve each other.
func (c Cell) AwaitTurn() {
	if c.Heavy() {
		heavyStart.Lock()
		time.AfterFunc(heavyWarmUp, heavyStart.Unlock)
	}
}
