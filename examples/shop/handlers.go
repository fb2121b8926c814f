package main

import (
	"context"
	"crypto/rand"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/chaos/chaos/resilience"
)

type product struct {
	Name  string `json:"name"`
	Cents int    `json:"cents"`
}

type homePage struct {
	Products        []product
	Stale           bool
	Age             time.Duration
	Recommendations []string
}

// home shows stale products with a notice, and hides recommendations without one.
func (s *shop) home(w http.ResponseWriter, r *http.Request) {
	products, err := s.products.Do(r.Context(), s.catalog.policy, "all", fetch[[]product](s.catalog, "/products"), resilience.Idempotent())
	if err != nil {
		s.fail(w, err, "We cannot show our products right now.")
		return
	}
	recs, err := resilience.DoWithFallback(r.Context(), s.recs.policy, fetch[[]string](s.recs, "/recommendations"), resilience.Value[[]string](nil))
	if err != nil {
		s.fail(w, err, "We cannot show this page right now.")
		return
	}
	render(w, http.StatusOK, "home", homePage{products.Value, products.Stale, products.Age.Round(time.Second), recs.Value})
}

// checkout has no honest substitute for a payment, so it says so, and quickly.
func (s *shop) checkout(w http.ResponseWriter, r *http.Request) {
	charge, ok := readTransfer(w, r)
	if !ok {
		return
	}
	paid, err := resilience.Do(r.Context(), s.payments.policy, inTransaction(s, func(ctx context.Context) (receipt, error) {
		return s.payments.send(ctx, "/charges", charge)
	}), resilience.Idempotent())
	if err != nil {
		// A call that timed out may still have charged the card, so the page does not claim otherwise.
		s.fail(w, err, "We could not confirm your payment. Reload this page to try again; you will not be charged twice.")
		return
	}
	render(w, http.StatusOK, "paid", paid)
}

func (s *shop) seller(w http.ResponseWriter, _ *http.Request) {
	const balanceCents = 12500
	render(w, http.StatusOK, "seller", balanceCents)
}

// payout can wait: if the bank is away, it is queued and delivered later.
func (s *shop) payout(w http.ResponseWriter, r *http.Request) {
	payout, ok := readTransfer(w, r)
	if !ok {
		return
	}
	sent, err := resilience.DoWithFallback(r.Context(), s.bank.policy,
		func(ctx context.Context) (receipt, error) { return s.sendPayout(ctx, payout) },
		func(context.Context, error) (receipt, error) { return receipt{}, s.outbox.add(payout) })
	switch {
	case err != nil:
		s.fail(w, err, "We could not confirm your payout. Reload this page to try again.")
	case sent.Cause != nil:
		render(w, http.StatusAccepted, "queued", payout)
	default:
		render(w, http.StatusOK, "sent", sent.Value)
	}
}

func (s *shop) sendPayout(ctx context.Context, payout transfer) (receipt, error) {
	return s.bank.send(ctx, "/payouts", payout)
}

type sales struct {
	Orders int `json:"orders"`
	Cents  int `json:"cents"`
}

// report takes its database connection inside the bulkhead, so reports cannot use up the pool.
func (s *shop) report(w http.ResponseWriter, r *http.Request) {
	today, err := resilience.Do(r.Context(), s.reporting.policy, inTransaction(s, fetch[sales](s.reporting, "/sales")))
	if err != nil {
		s.fail(w, err, "Reports are busy. Try again in a minute.")
		return
	}
	render(w, http.StatusOK, "report", today)
}

// An ID becomes a header and a file name.
var validID = regexp.MustCompile(`^[\w-]{1,64}$`)

// newID is drawn when a form is shown, so that submitting the form twice repeats the same ID.
func newID() string { return rand.Text() }

// readTransfer trusts the amount in the form, where a real shop would look it up.
func readTransfer(w http.ResponseWriter, r *http.Request) (transfer, bool) {
	id := r.FormValue("id")
	cents, err := strconv.Atoi(r.FormValue("cents"))
	if err != nil || cents <= 0 || !validID.MatchString(id) {
		render(w, http.StatusBadRequest, "error", "The form needs an id of letters, digits and dashes, and cents above 0.")
		return transfer{}, false
	}
	return transfer{id, cents}, true
}
