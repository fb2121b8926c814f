package faultproxy

// effects lists every effect, in the order in which those of one fault apply.
var effects = []*effect{
	&refuseEffect,
	&blackholeEffect,
	&handshakeEffect,
	&latencyEffect,
	&hangEffect,
	&errorEffect,
	&dropEffect,
	&truncateEffect,
	&corruptEffect,
	&sliceEffect,
	&bandwidthEffect,
	&slowCloseEffect,
}

// effect is one thing that a fault can do.
type effect struct {
	key      string
	present  func(*Fault) bool
	describe func(*Fault) string        // the words after the key
	check    func(Config, *Fault) error // nil if every proxy can do it
}

func (f *Fault) effects() []*effect {
	var present []*effect
	for _, e := range effects {
		if e.present(f) {
			present = append(present, e)
		}
	}
	return present
}

func effectKeys() []string {
	keys := make([]string, len(effects))
	for i, e := range effects {
		keys[i] = e.key
	}
	return keys
}

func noDetail(*Fault) string { return "" }
