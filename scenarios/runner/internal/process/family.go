package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Family lists the program and its descendants. It finds only the program where there is no /proc.
func (p *Process) Family() []int {
	select {
	case <-p.exited: // It may have been the launcher of a daemon.
		return p.tagged()
	default:
		return descendants(p.cmd.Process.Pid)
	}
}

// descendants includes the process itself.
func descendants(root int) []int {
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		for _, folder := range threadFolders(pids[i]) {
			children, _ := os.ReadFile(folder + "/children")
			for child := range strings.FieldsSeq(string(children)) {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func threadFolders(pid int) []string {
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	return folders
}

// tagFile is an open file whose name holds the tag, for a daemon to inherit. Some, such as nginx and Redis, write
// their title over their environment.
func (p *Process) tagFile() (*os.File, error) {
	file, err := os.CreateTemp("", p.tag)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// tagged finds the descendants by their environment or their tag file. It finds none where there is no /proc.
func (p *Process) tagged() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		environment, _ := os.ReadFile(folder + "/environ")
		file, _ := os.Readlink(folder + "/fd/3")
		if strings.Contains(string(environment), p.tag) || strings.Contains(file, p.tag) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}
