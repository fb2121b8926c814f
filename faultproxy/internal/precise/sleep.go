// Package precise sleeps for short times more exactly than the runtime's timers, which can be a millisecond late.
package precise

import "time"

// Margin is how early to wake from an ordinary timer, so as to finish with SleepUntil.
const Margin = 1200 * time.Microsecond

// SleepUntil returns at the given time. It cannot be interrupted, so that should be no more than Margin away.
func SleepUntil(due time.Time) {
	if left := time.Until(due); left > 0 {
		sleep(left)
		time.Sleep(time.Until(due)) // in case that failed
	}
}
