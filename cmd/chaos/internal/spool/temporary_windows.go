package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createTemporary makes a file that is gone once it is closed, even if the process is killed.
func createTemporary() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "chaos-records-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
