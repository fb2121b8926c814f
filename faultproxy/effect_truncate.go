package faultproxy

var truncateEffect = effect{
	key:      "truncate",
	present:  func(f *Fault) bool { return f.Truncate != nil },
	describe: func(f *Fault) string { return f.Truncate.String() },
}
