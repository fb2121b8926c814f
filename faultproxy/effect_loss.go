package faultproxy

import "errors"

// Loss throws away whole reads of a TCP stream, as Toxiproxy's packet_loss does. A real network would send them
// again, so scenario files have no key for it.
type Loss struct {
	Rate Probability `yaml:"rate"` // the share of reads that are lost
	// Correlation is added to Rate for the read that follows a lost one.
	Correlation Probability `yaml:"correlation"`
}

// Validate requires shares from 0 to 1.
func (l Loss) Validate() error {
	if !l.Rate.valid() || !l.Correlation.valid() {
		return errors.New("the rate and the correlation of loss must be from 0 to 1")
	}
	return nil
}

var lossEffect = effect{
	key:      "loss",
	unlisted: true,
	present:  func(f *Fault) bool { return f.Loss != nil },
	describe: func(f *Fault) string { return f.Loss.Rate.String() },
	check: func(c Config, _ *Fault) error {
		if c.Protocol() != TCP {
			return errors.New("loss is for tcp:// proxies")
		}
		return nil
	},
	strike: func(f *flow, s *step) error {
		chance := s.fault.Loss.Rate
		if s.lostLast {
			chance += s.fault.Loss.Correlation
		}
		s.lostLast = s.random.Float64() < float64(chance)
		if !s.lostLast {
			return nil
		}
		f.call.hit(s.fault)
		return errDiscarded
	},
}
