package control

import (
	"net/http"
	"testing"
)

func TestAChangeKeepsWhatItDoesNotName(t *testing.T) {
	r := newRig(t, Options{})
	const faults = "/v1/proxies/pay/faults"
	r.api("POST "+faults, `{"fault": {"error": 503, "match": {"headers": {"Authorization": "sesame"}}}, "for": "1h"}`, http.StatusCreated, "")
	r.api("PATCH "+faults+"/f1", `{"fault": {"id": "other", "error": {"status": 418}}}`, http.StatusOK, "seconds_left")
	r.api("PATCH "+faults+"/f1", `{"fault": {"error": null}, "for": "1ns"}`, http.StatusBadRequest, "needs an effect")
	r.api("PATCH "+faults+"/f1", `{"fault": {"mtach": {"path": "/a"}}}`, http.StatusBadRequest, "mtach")
	r.api("PATCH "+faults+"/f2", `{"for": "1s"}`, http.StatusNotFound, "no fault")
	r.wantCall(http.StatusOK)
	r.wantCall(http.StatusTeapot, "Authorization: sesame")

	r.api("PATCH "+faults+"/f1", `{"fault": {"match": null}}`, http.StatusOK, "")
	r.wantCall(http.StatusTeapot)
	r.api("PATCH "+faults+"/f1", `{"for": "1ms"}`, http.StatusOK, "")
	r.awaitCall(http.StatusOK)
}
