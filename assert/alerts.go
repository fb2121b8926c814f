package assert

import "time"

// AlertFires holds when an alert that was not firing in the baseline reaches its receiver in time.
type AlertFires struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must arrive within this time from the start of the phase; by default, within the phase."`
}

func (*AlertFires) name() string { return "alert_fires" }

// AlertResolves holds when an alert fired and then resolved.
type AlertResolves struct {
	Alerts `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"positive" doc:"It must resolve within this time from the start of the phase; by default, within the phase."`
}

func (*AlertResolves) name() string { return "alert_resolves" }

// AlertSilent holds when no matching alert fired.
type AlertSilent struct {
	Alerts `yaml:",inline"`
}

func (*AlertSilent) name() string { return "alert_silent" }
