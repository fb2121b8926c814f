package faultproxy

import "errors"

var refuseEffect = effect{
	key:      "refuse",
	present:  func(f *Fault) bool { return f.Refuse },
	describe: noDetail,
	check:    needsWholePort,
}

func needsWholePort(c Config, _ *Fault) error {
	if c.Scope != nil {
		return errors.New("refuse and blackhole would hit calls outside this proxy's scope; use drop or hang")
	}
	return nil
}
