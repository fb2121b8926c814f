package assert

import "time"

// AlertResolves holds when an alert fired and then resolved.
type AlertResolves struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must resolve within this time from the start of the phase; by default, within the phase."`
}

func (*AlertResolves) name() string { return "alert_resolves" }
