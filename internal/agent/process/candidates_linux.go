package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

// candidates reads /proc. Ids are handed out in order, so after a short step only the few since its own need a look.
func candidates(mark string, leader int) []candidate {
	var pids []int
	loadavg := bytes.Fields(readProc("loadavg"))
	if last, _ := strconv.Atoi(string(slices.Concat(loadavg[max(len(loadavg)-1, 0):]...))); leader > 0 && last >= leader && last-leader < 100 {
		for pid := leader; pid <= last; pid++ {
			pids = append(pids, pid)
		}
	} else {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	var found []candidate
	for _, pid := range pids {
		if c, alive := inspect(pid, mark); alive {
			found = append(found, c)
		}
	}
	return found
}

func inspect(pid int, mark string) (c candidate, alive bool) {
	dir := strconv.Itoa(pid)
	stat := readProc(dir + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	// A thread has no exit signal.
	if len(fields) < 36 || fields[0] == "Z" || fields[35] == "-1" {
		return c, false
	}
	c.pid = pid
	c.parent, _ = strconv.Atoi(fields[1])
	c.session, _ = strconv.Atoi(fields[3])
	for pair := range bytes.SplitSeq(readProc(dir+"/environ"), []byte{0}) {
		if value, found := bytes.CutPrefix(pair, []byte(Marker+"=")); found {
			c.marked = under(string(value), mark)
			return c, true
		}
	}
	// A daemon that dropped its environment is still an orphan that works in our folder.
	if c.parent == 1 {
		cwd, _ := os.Readlink("/proc/" + dir + "/cwd")
		c.marked = under(cwd, mark)
	}
	return c, true
}

func readProc(name string) []byte {
	data, _ := os.ReadFile("/proc/" + name) // The process may be gone, or another user's.
	return data
}
