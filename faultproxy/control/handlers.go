package control

import (
	"net/http"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func health(w http.ResponseWriter, _ *http.Request) error {
	reply(w, http.StatusOK, map[string]string{"status": "ok"})
	return nil
}

func specification(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	w.Write(openAPI)
	return nil
}

// show answers with a view of the request's proxy. The answer is written outside the lock.
func show[T any](a api, w http.ResponseWriter, r *http.Request, view func(*entry) (T, error)) error {
	var body T
	err := a.with(param(r, "proxy"), func(e *entry) (err error) {
		body, err = view(e)
		return err
	})
	if err == nil {
		reply(w, http.StatusOK, body)
	}
	return err
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (a api) listProxies(w http.ResponseWriter, _ *http.Request) error {
	reply(w, http.StatusOK, collect(a.Registry, (*entry).view))
	return nil
}

// createProxy takes no setting that names a file, so that the API cannot be used to read one.
func (a api) createProxy(w http.ResponseWriter, r *http.Request) error {
	body, err := read[proxyRequest](r)
	if err != nil {
		return err
	}
	spec, err := a.Add(Spec{Name: body.Name, Config: faultproxy.Config{Listen: body.Listen, Upstream: body.Upstream}})
	if err == nil {
		reply(w, http.StatusCreated, (&entry{spec: spec}).view())
	}
	return err
}

func (a api) showProxy(w http.ResponseWriter, r *http.Request) error {
	return show(a, w, r, func(e *entry) (Proxy, error) { return e.view(), nil })
}

func (a api) deleteProxy(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, a.Remove(param(r, "proxy")))
}

func (a api) showActivity(w http.ResponseWriter, r *http.Request) error {
	return show(a, w, r, func(e *entry) ([]activity, error) { return e.meter.lastMinute(), nil })
}

func (a api) listFaults(w http.ResponseWriter, r *http.Request) error {
	return show(a, w, r, func(e *entry) ([]Fault, error) { return e.view().Faults, nil })
}

func (a api) createFault(w http.ResponseWriter, r *http.Request) error {
	body, err := read[faultRequest](r)
	if err != nil {
		return err
	}
	fault, err := a.addFault(param(r, "proxy"), body.Fault, time.Duration(body.For))
	if err == nil {
		reply(w, http.StatusCreated, fault)
	}
	return err
}

func (a api) patchFault(w http.ResponseWriter, r *http.Request) error {
	change, err := read[faultChange](r)
	if err != nil {
		return err
	}
	return show(a, w, r, func(e *entry) (Fault, error) { return a.changeFault(e, param(r, "fault"), change) })
}

func (a api) deleteFaults(w http.ResponseWriter, r *http.Request) error {
	force := r.URL.Query().Get("force") == "true"
	return noContent(w, a.with(param(r, "proxy"), func(e *entry) error { return e.clearFaults(force) }))
}

func (a api) deleteFault(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, a.with(param(r, "proxy"), func(e *entry) error { return e.removeFault(param(r, "fault")) }))
}

func (a api) renewLease(w http.ResponseWriter, r *http.Request) error {
	return show(a, w, r, func(e *entry) (renewal, error) {
		if err := e.heldBy(param(r, "lease")); err != nil {
			return renewal{}, err
		}
		calls, reason := e.lease.feed.position()
		if reason != "" {
			return renewal{}, fail(ErrNotFound, "%s", reason)
		}
		e.lease.renew()
		return renewal{steady(time.Now()), calls}, nil
	})
}

// changeLease calls change on the request's proxy if it is still under the request's lease.
func (a api) changeLease(w http.ResponseWriter, r *http.Request, change func(*entry) error) error {
	return noContent(w, a.with(param(r, "proxy"), func(e *entry) error {
		if err := e.heldBy(param(r, "lease")); err != nil {
			return err
		}
		return change(e)
	}))
}

func (a api) putLeasedFaults(w http.ResponseWriter, r *http.Request) error {
	faults, err := read[[]faultproxy.Fault](r)
	if err != nil {
		return err
	}
	return a.changeLease(w, r, func(e *entry) error { return e.setLeasedFaults(faults) })
}

func (a api) deleteLease(w http.ResponseWriter, r *http.Request) error {
	return a.changeLease(w, r, func(e *entry) error {
		e.endLease(released)
		return nil
	})
}
