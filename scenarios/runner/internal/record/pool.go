package record

const (
	// A run in memory keeps this much of distinct headers and of distinct bodies; equal ones cost nothing.
	headerBudget = 32 << 20
	bodyBudget   = 96 << 20
	// recentBudget is for a pool that only saves work and room, as all do where an archive takes the records.
	recentBudget = 2 << 20
	// entryCost is roughly what a record and its maps take beside their text.
	entryCost = 600
)

// pool keeps one copy of each distinct value.
type pool[K comparable, V any] struct {
	// budget is the size past which it refuses new values. Without one it takes all, and remembers only recent ones.
	budget int
	size   int
	known  map[K]V
}

// share returns the value with this key, which it makes if need be.
func (p *pool[K, V]) share(key K, size int, create func() V) (value V, kept bool) {
	value, kept = p.known[key]
	switch {
	case kept, p.budget > 0 && p.size > p.budget:
		return value, kept
	case p.known == nil, p.budget == 0 && p.size > recentBudget:
		p.known, p.size = map[K]V{}, 0
	}
	value = create()
	p.known[key], p.size = value, p.size+size+entryCost
	return value, true
}
