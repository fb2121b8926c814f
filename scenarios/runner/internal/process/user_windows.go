package process

import "os/exec"

// User is an account to run programs as. Windows has none.
type User struct{ UID, GID int }

// FindUser returns nil, since the runner is never root on Windows.
func FindUser(string) (*User, error) { return nil, nil }

func (*User) applyTo(*exec.Cmd) {}

// Admit does nothing.
func (*User) Admit(string) error { return nil }
