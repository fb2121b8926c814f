// Package alerts records the alerts that are delivered to the built-in receiver, and those that servers list.
package alerts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

const (
	receiverName = "receiver"
	// maxPayload holds a group of some thousand alerts.
	maxPayload = 4 << 20
	// maxAlerts keeps a sender in a loop from filling the memory.
	maxAlerts = 100_000
	// maxErrors is enough to show what is wrong with a sender; later ones repeat it.
	maxErrors = 10
	routes    = "post to /webhook/RECEIVER, /slack/RECEIVER or /pagerduty/RECEIVER"
)

// payload is a notification in one sender's format.
type payload interface {
	// alerts lists what it tells of, with Since on the run's clock.
	alerts(*record.Recorder) ([]history.Alert, error)
	// acknowledge answers as the real service would, since senders repeat what they think has failed.
	acknowledge(http.ResponseWriter)
}

// Receiver stands in for the places that alerts are sent to.
type Receiver struct {
	server *http.Server
	log    sourceLog
}

// Serve takes deliveries on listener until Close.
func Serve(listener net.Listener, recorder *record.Recorder) *Receiver {
	r := &Receiver{log: newSourceLog(recorder, receiverName)}
	r.server = &http.Server{Handler: r.routes(), ReadTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = r.server.Serve(listener) }() // It returns once closed.
	return r
}

func (r *Receiver) routes() http.Handler {
	incidents := &incidents{open: map[string][]history.Alert{}}
	router := mux.NewRouter()
	for source, newPayload := range map[string]func() payload{
		"webhook":   func() payload { return &webhook{} },
		"slack":     func() payload { return &slackMessage{} },
		"pagerduty": func() payload { return &pagerDutyEvent{incidents: incidents} },
	} {
		// Some senders add the real service's own path, such as /v2/enqueue.
		router.Handle("/"+source+"/{receiver}{rest:(?:/.*)?}", r.handler(source, newPayload)).Methods(http.MethodPost, http.MethodPut)
	}
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			r.log.failed(fmt.Errorf("a delivery to %s: %s", request.URL.Path, routes))
		}
		http.Error(w, routes, http.StatusNotFound)
	})
	return router
}

// Close stops listening.
func (r *Receiver) Close() error { return r.server.Close() }

func (r *Receiver) handler(source string, newPayload func() payload) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		message := newPayload()
		alerts, err := r.read(http.MaxBytesReader(w, request.Body, maxPayload), message)
		if invalid, ok := errors.AsType[invalidEvent](err); ok {
			r.log.failed(fmt.Errorf("a delivery to %s, as PagerDuty would: %w", request.URL.Path, err))
			invalid.answer(w)
			return
		}
		if err != nil {
			r.log.failed(fmt.Errorf("a delivery to %s could not be read: %w", request.URL.Path, err))
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, alert := range alerts {
			alert.Source, alert.Stage, alert.Receiver = source, history.Delivered, mux.Vars(request)["receiver"]
			r.log.saw(alert)
		}
		message.acknowledge(w)
	}
}

func (r *Receiver) read(body io.Reader, message payload) ([]history.Alert, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	if _, isSlack := message.(*slackMessage); isSlack {
		data = slackJSON(data)
	}
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(message); err != nil {
		return nil, err
	}
	return message.alerts(r.log.recorder)
}
