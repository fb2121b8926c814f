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

// heavyWarmUp is how long a heavy target takes a whole core after it starts.
const heavyWarmUp = 2 * time.Second

var heavyStart sync.Mutex

// Heavy reports whether the cell's target is a Node, Python or Java program.
func (c Cell) Heavy() bool {
	return slices.ContainsFunc(c.Programs, func(name string) bool { return name == "node" || name == "gunicorn" || name == "java" })
}

// AwaitTurn spaces out the starts of heavy targets, which would otherwise starve each other.
func (c Cell) AwaitTurn() {
	if c.Heavy() {
		heavyStart.Lock()
		time.AfterFunc(heavyWarmUp, heavyStart.Unlock)
	}
}
