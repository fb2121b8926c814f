//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// User is an account to run programs as.
type User struct {
	UID, GID   int
	groups     []uint32
	name, home string
}

// FindUser looks up an account by its name or number. It returns nil unless the runner is root: nobody else can
// become another user, and nobody else needs to shed any rights.
func FindUser(name string) (*User, error) {
	if name == "" || os.Geteuid() != 0 {
		return nil, nil
	}
	lookup := user.Lookup
	if _, err := strconv.Atoi(name); err == nil {
		lookup = user.LookupId
	}
	account, err := lookup(name)
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	groups, groupsErr := account.GroupIds()
	if err := errors.Join(uidErr, gidErr, groupsErr); err != nil {
		return nil, fmt.Errorf("user %s: %w", name, err)
	}
	found := &User{UID: uid, GID: gid, name: account.Username, home: account.HomeDir}
	for _, group := range groups {
		id, err := strconv.ParseUint(group, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("user %s: %w", name, err)
		}
		found.groups = append(found.groups, uint32(id))
	}
	return found, nil
}

func (u *User) applyTo(cmd *exec.Cmd) {
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID), Groups: u.groups}
	cmd.Env = append(cmd.Env, "HOME="+u.home, "USER="+u.name, "LOGNAME="+u.name)
}

// Admit lets the user write in a private folder of the runner's. The first user to come gets to own it. Two need not
// share a group, so for a second it is opened as /tmp is, but cannot be listed.
func (u *User) Admit(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	switch owner := int(info.Sys().(*syscall.Stat_t).Uid); {
	case u.UID == owner, u.UID == 0:
		return nil
	case owner == 0:
		return os.Chown(dir, u.UID, u.GID)
	}
	return os.Chmod(dir, os.ModeSticky|0o733)
}
