package faultproxy

var hangEffect = effect{
	key:      "hang",
	present:  func(f *Fault) bool { return f.Hang },
	describe: noDetail,
}
