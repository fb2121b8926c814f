package scenarios

import "errors"

var errUnwritten = errors.New("the loader is not written yet")

type Options struct {
	Vars   map[string]string
	Values map[string]string
}

type File struct{ path string }

func Load(path string, o Options) (*File, error)               { return nil, errUnwritten }
func Parse(path string, data []byte, o Options) (*File, error) { return nil, errUnwritten }
func Schema() ([]byte, error)                                  { return nil, errUnwritten }

func (f *File) Path() string                                        { return f.path }
func (f *File) Ports() []string                                     { return nil }
func (f *File) UsesAlerts() bool                                    { return false }
func (f *File) UsesTLS() bool                                       { return false }
func (f *File) Resolve(values map[string]string) (*Scenario, error) { return nil, errUnwritten }
func (f *File) Values() map[string]string                           { return nil }
func (f *File) Source() []byte                                      { return nil }
