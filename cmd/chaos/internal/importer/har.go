package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// HAROptions are optional, all of them.
type HAROptions struct {
	// Name is the journey's. The default is "journey".
	Name string
	// Host is the recorded host, with its port, whose requests are taken. The default is Target if the recording
	// has it, and else the host with the most requests for pages and data.
	Host, Target string
}

const (
	// maxSteps keeps a journey short enough to end within a phase.
	maxSteps = 50
	// maxBody leaves room for the other steps in a scenario of 1 MiB.
	maxBody = 16 << 10
	// maxJourneyRate is low because a journey as a rule logs in, and hashing a password is slow by design.
	maxJourneyRate = 2
)

// HAR makes one journey from a browser's recording. Values that the service made are captured from its answers, and
// other secrets come from the environment.
func HAR(data []byte, options HAROptions) (*Traffic, error) {
	all, err := readHAR(data)
	if err != nil {
		return nil, err
	}
	host, err := chooseHost(all, options)
	if err != nil {
		return nil, err
	}
	j := newJourney(all, host)
	var left omissions
	var origin string
	for _, x := range all {
		reason := cmp.Or(whyNoStep(x), j.whyNotNext(x))
		switch {
		case x.address.Host != host:
			left.add("to other hosts (pick one with --har-host)", x.address.Host)
		case reason != "":
			left.add(reason, j.describe(x))
		default:
			origin = x.address.Scheme + "://" + host
			j.add(x)
		}
	}
	if len(j.steps) == 0 {
		return nil, fmt.Errorf("none of its requests can be sent again\n%s", strings.Join(left.notes(), "\n"))
	}
	notes := []string{fmt.Sprintf("Took %d of the recording's %d requests, as one journey.", len(j.steps), len(all))}
	journey := &entry{Rate: rateFor(len(j.steps), maxJourneyRate), Timeout: timeout, Headers: j.sharedHeaders(), Steps: j.steps}
	name := cmp.Or(identifier(options.Name, "-"), "journey")
	traffic, err := newTraffic(map[string]*entry{name: journey}, slices.Concat(notes, left.notes(), j.notes()))
	if err != nil {
		return nil, err
	}
	traffic.Origin = origin
	return traffic, nil
}

func chooseHost(all []*exchange, options HAROptions) (string, error) {
	var hosts []string
	steps := map[string]int{}
	for _, x := range all {
		if _, seen := steps[x.address.Host]; !seen {
			hosts, steps[x.address.Host] = append(hosts, x.address.Host), 0
		}
		if whyNoStep(x) == "" {
			steps[x.address.Host]++
		}
	}
	switch {
	case len(hosts) == 0:
		return "", errors.New("it holds no HTTP request; open the browser's network panel before you load the page")
	case slices.Contains(hosts, options.Host):
		return options.Host, nil
	case options.Host != "":
		return "", fmt.Errorf("it has no request to %s, only to %s", options.Host, printable(strings.Join(hosts, ", ")))
	case steps[options.Target] > 0:
		return options.Target, nil
	}
	// Trackers can outnumber the service, so only the site of the first page counts.
	first := hosts[max(0, slices.IndexFunc(hosts, func(host string) bool { return steps[host] > 0 }))]
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return siteOf(host) != siteOf(first) })
	return slices.MaxFunc(hosts, func(a, b string) int { return cmp.Compare(steps[a], steps[b]) }), nil
}

func siteOf(host string) string {
	name := (&url.URL{Host: host}).Hostname()
	if site, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return site
	}
	return name
}

var (
	assetResources  = []string{"image", "script", "stylesheet", "font", "media", "manifest", "texttrack"}
	assetType       = regexp.MustCompile(`^(image|font|audio|video)/|css|javascript|wasm|font-`)
	assetExtensions = strings.Fields(".css .js .mjs .map .ico .png .jpg .jpeg .gif .svg .webp .woff .woff2 .ttf")
)

func (x *exchange) isAsset() bool {
	return !x.isWrite() && (slices.Contains(assetResources, x.ResourceType) || assetType.MatchString(x.answerType()) ||
		x.answerType() != "text/html" && !isJSONType(x.answerType()) && slices.Contains(assetExtensions, path.Ext(x.address.Path)))
}

var validMethod = regexp.MustCompile(`^[A-Z]+$`)

func whyNoStep(x *exchange) string {
	switch status := x.Response.Status; {
	case x.isAsset():
		return "for scripts, styles, images and fonts"
	case x.Request.Method == http.MethodOptions, x.ResourceType == "ping", !validMethod.MatchString(x.Request.Method):
		return "that the browser sent by itself"
	case status == http.StatusSwitchingProtocols, x.answerType() == "text/event-stream", x.ResourceType == "eventsource":
		return "for WebSockets and event streams"
	case status < http.StatusOK || status >= http.StatusBadRequest:
		return "that failed in the recording"
	case len(x.Request.PostData.Text) > maxBody:
		return fmt.Sprintf("with a body of over %d KiB", maxBody>>10)
	case !utf8.ValidString(x.Request.PostData.Text) || strings.ContainsAny(x.Request.PostData.Text, "\x00\ufffd"):
		return "with a binary body"
	}
	return ""
}
