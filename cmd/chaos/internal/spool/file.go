package spool

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

const (
	// tailSize is how much is gathered in memory for one write.
	tailSize = 2 << 20
	// roomForReports is given back to a disk that has filled up. The verdict and the small reports take far less.
	roomForReports = 4 << 20
	// crowdedTail is how much may wait in memory for lack of disk space before headers and bodies are left out.
	crowdedTail = 128 << 20
)

// extent is a part of the file.
type extent struct {
	offset int64
	length int
}

// file only grows. Its start is on disk and its tail in memory, where all the rest stays once the disk has failed.
type file struct {
	mu     sync.RWMutex
	disk   *os.File
	onDisk int64
	tail   []byte
	failed bool
}

func (f *file) append(data []byte) extent {
	f.mu.Lock()
	defer f.mu.Unlock()
	added := extent{f.onDisk + int64(len(f.tail)), len(data)}
	f.tail = append(f.tail, data...)
	if len(f.tail) >= tailSize && !f.failed {
		f.failed = f.flush() != nil
	}
	return added
}

func (f *file) flush() (err error) {
	if f.disk == nil {
		f.disk, err = createTemporary()
		if err != nil {
			return err
		}
	}
	if _, err := f.disk.WriteAt(f.tail, f.onDisk); err != nil {
		f.giveBack()
		return err
	}
	f.onDisk, f.tail = f.onDisk+int64(len(f.tail)), f.tail[:0]
	return nil
}

func (f *file) giveBack() {
	last := make([]byte, min(f.onDisk, roomForReports))
	f.readDisk(last, f.onDisk-int64(len(last)))
	f.onDisk, f.tail = f.onDisk-int64(len(last)), slices.Concat(last, f.tail)
	_ = f.disk.Truncate(f.onDisk) // If that fails, the disk only stays as full as it is.
}

func (f *file) crowded() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return len(f.tail) > crowdedTail
}

func (f *file) read(e extent) []byte {
	f.mu.RLock()
	defer f.mu.RUnlock()
	data := make([]byte, e.length)
	fromDisk := min(max(f.onDisk-e.offset, 0), int64(e.length))
	f.readDisk(data[:fromDisk], e.offset)
	copy(data[fromDisk:], f.tail[max(e.offset-f.onDisk, 0):])
	return data
}

// readDisk panics on failure, as the loss of any other memory would. No verdict may rest on what is left.
func (f *file) readDisk(data []byte, offset int64) {
	if len(data) == 0 {
		return
	}
	if _, err := f.disk.ReadAt(data, offset); err != nil {
		panic(fmt.Errorf("the records of the run cannot be read back: %w", err))
	}
}

func (f *file) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.disk != nil {
		_ = f.disk.Close() // What it holds is of no more use.
	}
}

// readAhead saves a system call for each of many small reads that come roughly in order.
type readAhead struct {
	offset int64
	data   []byte
}

// read returns bytes that must not be changed.
func (a *readAhead) read(f *file, e extent) []byte {
	const before, after = 2 << 10, 14 << 10
	if e.offset < a.offset || e.offset+int64(e.length) > a.offset+int64(len(a.data)) {
		a.offset = max(e.offset-before, 0)
		a.data = f.read(extent{a.offset, int(min(e.offset+int64(e.length)+after, f.size()) - a.offset)})
	}
	return a.data[e.offset-a.offset:][:e.length]
}

func (f *file) size() int64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.onDisk + int64(len(f.tail))
}
