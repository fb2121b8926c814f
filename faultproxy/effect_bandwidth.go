package faultproxy

var bandwidthEffect = effect{
	key:      "bandwidth",
	present:  func(f *Fault) bool { return f.Bandwidth != 0 },
	describe: func(f *Fault) string { return f.Bandwidth.String() },
}
