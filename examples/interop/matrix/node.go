package matrix

import (
	"slices"
	"sync"
	"time"
)

// nodeWarmUp is how long a Node target takes a whole core after it starts.
const nodeWarmUp = 1500 * time.Millisecond

var nodeStart sync.Mutex

// OnNode reports whether the cell's target is a Node program.
func (c Cell) OnNode() bool { return slices.Contains(c.Programs, "npm") }

// AwaitTurn spaces out the starts of Node targets, which would otherwise starve each other.
func (c Cell) AwaitTurn() {
	if c.OnNode() {
		nodeStart.Lock()
		time.AfterFunc(nodeWarmUp, nodeStart.Unlock)
	}
}
