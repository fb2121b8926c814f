package assert

// AlertSilent holds when no matching alert fired.
type AlertSilent struct {
	Alerts `yaml:",inline"`
}

func (*AlertSilent) name() string { return "alert_silent" }
