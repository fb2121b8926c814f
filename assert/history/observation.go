package history

// Alert is one sighting of an alert. A delivery is recorded each time; what an API lists, when it changes.
type Alert struct {
	At Time `json:"at"`
	// Name is the alertname label. It is empty where the payload has only text, as Slack's does.
	Name   string            `json:"name,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Text is the title and text of a Slack message or the summary of a PagerDuty event.
	Text string `json:"text,omitempty"`
	// Title is the line of Text in the form that Alertmanager and Grafana use: "[FIRING:2] Down (page)".
	Title string `json:"title,omitempty"`
	// Incident is the dedup_key of a PagerDuty event.
	Incident string `json:"incident,omitempty"`
	// Omitted is set if its delivery left alerts out.
	Omitted *OmittedAlerts `json:"omitted,omitempty"`
	// Receiver is who it was delivered or routed to.
	Receiver string     `json:"receiver,omitempty"`
	Stage    AlertStage `json:"stage"`
	State    AlertState `json:"state"`
	// Since is when its source says that it began to fire: negative if before the run, zero if unknown.
	Since Time `json:"since,omitempty"`
	// Source is "webhook", "slack", "pagerduty", "alertmanager" or "prometheus".
	Source string `json:"source"`
}

// OmittedAlerts are those that a webhook counts in truncatedAlerts.
type OmittedAlerts struct {
	Count int `json:"count"`
	// Labels are those that all of them have.
	Labels map[string]string `json:"labels,omitempty"`
}

// AlertStage tells how far an alert had come when it was seen.
type AlertStage string

// The stages of an alert.
const (
	Evaluated AlertStage = "evaluated" // listed by Prometheus
	Routed    AlertStage = "routed"    // listed by Alertmanager
	Delivered AlertStage = "delivered" // posted to the built-in receiver
)

// AlertState is the state of an alert when it was seen.
type AlertState string

// The states of an alert.
const (
	AlertPending    AlertState = "pending"
	AlertFiring     AlertState = "firing"
	AlertSuppressed AlertState = "suppressed" // silenced, inhibited or muted
	AlertResolved   AlertState = "resolved"
)

// AlertSource tells when a place that alerts come from could be read.
type AlertSource struct {
	// Name is "alertmanager", "prometheus", or "receiver" for the built-in one, which has only Errors.
	Name string `json:"name"`
	// Answered are the stretches in which every poll was answered, each from its first answer to its last.
	Answered []Span `json:"answered,omitempty"`
	// Errors are the first few failed polls, or deliveries that were not taken.
	Errors []SourceError `json:"errors,omitempty"`
}

// SourceError is a failed attempt to read alerts.
type SourceError struct {
	At    Time   `json:"at"`
	Error string `json:"error"`
	// Refused marks a delivery that the real service would have turned away too.
	Refused bool `json:"refused,omitempty"`
}

// Sample is one reading of a metric. Readings are taken throughout the run, from the first phase on.
type Sample struct {
	// Query is the key of what was read, as assert.Metric.Key gives it.
	Query string `json:"query"`
	// Variant is that of its check, as assert.Metric.Variant gives it. A sample without one serves every variant.
	Variant string `json:"variant,omitempty"`
	// Age is how old Prometheus's data was: the longest time since a series that the query reads was scraped.
	// It is zero for a page of metrics.
	Age Time `json:"age,omitempty"`
	// Start is when it was asked for and End when the answer came.
	Span
	// Series is empty if nothing matched.
	Series []Series `json:"series,omitempty"`
	Error  string   `json:"error,omitempty"`
}

// Series is the value of one time series in a sample.
type Series struct {
	// Labels identify it, in Prometheus's notation.
	Labels string `json:"labels,omitempty"`
	// Value is in Prometheus's notation too, since JSON has no NaN or Inf; strconv.ParseFloat reads it.
	Value string `json:"value"`
	// Counter is set if it only rises until its process restarts, going by its declared type or else its name.
	Counter bool `json:"counter,omitempty"`
}

// LogWatch is what a service printed that contains a text. A text without a LogWatch was not looked for.
type LogWatch struct {
	Service  string `json:"service"`
	Contains string `json:"contains"`
	// Lines are the matching lines; past the first hundred, one in every 10ms is kept, without its text.
	Lines []LogLine `json:"lines,omitempty"`
}

// LogLine is a line of a service's output.
type LogLine struct {
	At   Time   `json:"at"`
	Text string `json:"text,omitempty"`
}

// Command is a run of a `command` check, at the end of its phase and under the phase's faults.
type Command struct {
	Phase string `json:"phase"`
	// Run is the command, as assert.Command.Key gives it.
	Run string `json:"run"`
	Span
	ExitCode int `json:"exit_code"`
	// Error is set if it could not be started or did not end by itself.
	Error string `json:"error,omitempty"`
	// Output is the tail of what it printed.
	Output string `json:"output,omitempty"`
}

// IDWatch follows the ids that the target makes, from its answers into the calls through one proxy.
type IDWatch struct {
	Proxy string `json:"proxy"`
	// Path is where an answer's JSON holds the id.
	Path string   `json:"path"`
	IDs  []MadeID `json:"ids,omitempty"`
	// Partial means that some call was too long to be searched whole.
	Partial bool `json:"partial,omitempty"`
}

// MadeID is the id in the answer to one request. Its value is not kept.
type MadeID struct {
	Request   int        `json:"request"`
	Sightings []Sighting `json:"sightings,omitempty"`
	// Repeated means that an earlier answer of the same traffic held that id. Then it is not looked for.
	Repeated bool `json:"repeated,omitempty"`
	// Partial means that it had too many sightings to keep them all.
	Partial bool `json:"partial,omitempty"`
}

// Sighting is a call that holds the text of an id, and that the upstream accepted.
type Sighting struct {
	// Call is an index into History.Calls.
	Call int `json:"call"`
	// Context is 0 where the text can only be that id. A short one, such as 7, may be anything else, so there it
	// numbers the word that stood before it, from 1.
	Context int `json:"context,omitempty"`
}
