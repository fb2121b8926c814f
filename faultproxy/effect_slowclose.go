package faultproxy

var slowCloseEffect = effect{
	key:      "slow_close",
	present:  func(f *Fault) bool { return f.SlowClose != 0 },
	describe: func(f *Fault) string { return f.SlowClose.String() },
}
