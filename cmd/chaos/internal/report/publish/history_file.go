package publish

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// roomForReports is how much of its end a history gives up on a full disk. The verdict and the reports take less.
const roomForReports = 4 << 20

// historyFile is written in place, so that a killed run leaves it behind. It is created by the first write.
// On a full disk it makes room for the verdict and the reports, since a history that is cut short can still be judged.
type historyFile struct {
	path string
	file *os.File
	size int64
	err  error
}

func (f *historyFile) Write(p []byte) (int, error) {
	if f.file == nil && f.err == nil {
		var err error
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		f.err = f.describe(err)
	}
	if f.err != nil {
		return 0, f.err
	}
	n, err := f.file.Write(p)
	f.size += int64(n)
	if err != nil {
		// Half of a small history is kept for now; makeRoom takes it if the reports need it.
		f.cutTo(f.size-min(roomForReports, f.size/2), err)
	}
	return n, f.err
}

func (f *historyFile) cutTo(size int64, cause error) {
	f.err = cmp.Or(f.err, f.describe(cause))
	if f.file.Truncate(size) == nil {
		f.size = size
	}
}

// makeRoom tries again to write a report that failed with this error, with the end of the history out of its way.
// It puts that end back if there is room for both.
func (f *historyFile) makeRoom(failure error, write func() error) error {
	end, err := f.readEnd()
	kept := f.size - int64(len(end))
	if err != nil || f.file.Truncate(kept) != nil {
		return failure
	}
	failure = write()
	if _, err := f.file.WriteAt(end, kept); err != nil {
		f.cutTo(kept, err)
	}
	return failure
}

func (f *historyFile) readEnd() ([]byte, error) {
	if info, err := os.Stat(f.path); f.file == nil || err != nil || !info.Mode().IsRegular() {
		return nil, errors.ErrUnsupported
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	end := make([]byte, min(roomForReports, f.size))
	_, err = file.ReadAt(end, f.size-int64(len(end)))
	return end, err
}

// Close reports the first failure.
func (f *historyFile) Close() error {
	if f.file == nil {
		return f.err
	}
	err := cmp.Or(f.err, f.describe(f.file.Close()))
	if f.err != nil && f.size > 0 {
		return fmt.Errorf("%w; it is cut short, and chaos check judges what it has", f.err)
	}
	return err
}

func (f *historyFile) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", f.path, cmp.Or(errors.Unwrap(err), err))
}
