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

// tagged finds the descendants by their environment. It finds none where there is no /proc.
func (p *Process) tagged() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); strings.Contains(string(environment), p.tag) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}
