// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File collects what is to replace a path. A device or a pipe cannot be replaced, and is written directly.
type File struct {
	file *os.File
	path string
	// target is what Finish renames to, or "" if file is the real thing.
	target string
}

// Check reports why path could not be written, and leaves nothing behind.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && isStream(info) {
		return nil // opening a pipe would wait for its reader, and closing it would end that reader
	}
	f, err := Create(path)
	if err == nil {
		f.discard()
	}
	return err
}

// Create begins to replace path. End with Finish.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	if err := f.open(); err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) open() error {
	mode := fs.FileMode(0o666)
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	case isStream(info):
		f.target = ""
		f.file, err = os.OpenFile(f.path, os.O_WRONLY, 0)
		return err
	default:
		mode = info.Mode().Perm()
		if f.target, err = filepath.EvalSymlinks(f.path); err != nil {
			return err
		}
	}
	folder := filepath.Dir(f.target)
	f.file, err = os.OpenFile(filepath.Join(folder, ".chaos-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if _, missing := os.Stat(folder); errors.Is(missing, fs.ErrNotExist) {
		return fmt.Errorf("the folder %s does not exist", folder)
	}
	return err
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.describe(err)
}

// Finish puts the file in place, unless writing it ended with an error. After any error, what was there before is untouched.
func (f *File) Finish(writing error) error {
	if writing != nil {
		f.discard()
		return writing
	}
	if f.target == "" {
		return f.describe(f.file.Close())
	}
	err := cmp.Or(f.file.Sync(), f.file.Close())
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		f.discard()
	}
	return f.describe(err)
}

func (f *File) discard() {
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// describe names the path that the user gave, not the temporary one.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", f.path, cmp.Or(errors.Unwrap(err), err))
}

func isStream(info fs.FileInfo) bool { return !info.IsDir() && !info.Mode().IsRegular() }
