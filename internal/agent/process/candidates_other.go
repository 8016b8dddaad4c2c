//go:build !linux

package process

import (
	"fmt"
	"os/exec"
	"strings"
)

// candidates asks ps, which prints each process's environment after its command.
func candidates(mark string, _ origin) []candidate {
	out, _ := exec.Command("/bin/ps", "-axEww", "-o", "pid=,ppid=,pgid=,command=").Output()
	var found []candidate
	for line := range strings.Lines(string(out)) {
		var c candidate
		if _, err := fmt.Sscan(line, &c.pid, &c.parent, &c.session); err == nil {
			_, rest, _ := strings.Cut(line, " "+Marker+"=")
			value, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			c.marked = under(value, mark)
			found = append(found, c)
		}
	}
	return found
}

func everyone() (all []Member) {
	out, _ := exec.Command("/bin/ps", "-ax", "-o", "pid=,ppid=,pgid=,rss=").Output()
	for line := range strings.Lines(string(out)) {
		m := Member{Threads: 1}
		if _, err := fmt.Sscan(line, &m.PID, &m.Parent, &m.Group, &m.Resident); err == nil {
			m.Resident <<= 10
			all = append(all, m)
		}
	}
	return all
}
