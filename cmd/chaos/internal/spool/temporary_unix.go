//go:build !windows

package spool

import "os"

// createTemporary makes a file that is gone once it is closed, even if the process is killed.
func createTemporary() (*os.File, error) {
	f, err := os.CreateTemp("", "chaos-records-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
