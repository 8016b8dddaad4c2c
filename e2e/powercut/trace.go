// Package powercut notes all that some programs do to a folder, and then makes what a disk might hold of that
// if the power had failed at any moment. It needs Linux and strace.
package powercut

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const traced = "openat,chdir,write,pwrite64,ftruncate,fsync,fdatasync,chmod,fchmod,fchmodat," +
	"mkdir,mkdirat,link,linkat,symlink,symlinkat,rename,renameat,renameat2,unlink,unlinkat,rmdir"

// Strace returns the options with which strace writes a log that [Disk.Follow] reads.
func Strace(log string) []string {
	return []string{"--follow-forks", "--seccomp-bpf", "--successful-only", "--quiet=all", "--decode-fds", "-xx",
		"--string-limit=16777216", "--signal=none", "--trace=" + traced, "--output=" + log}
}

// A call is a system call that succeeded.
type call struct {
	process, name string
	args          []string
	// result is a count, or a descriptor with its path.
	result string
}

var (
	callLine = regexp.MustCompile(`^(\d+) +(\w+)\((.*)\) += (.*)$`)
	// All text is written in hex, in quotes or, as a descriptor's path, in angle brackets.
	hexText = regexp.MustCompile(`["<]((?:\\x..)*)[">]`)
)

func readCalls(log io.Reader, each func(call) error) error {
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 1<<27)
	for lines.Scan() {
		parts := callLine.FindStringSubmatch(lines.Text())
		if parts == nil {
			continue // Its process was killed in the call.
		}
		c := call{process: parts[1], name: parts[2], args: strings.Split(parts[3], ", "), result: parts[4]}
		if err := each(c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return lines.Err()
}

func textOf(arg string) string {
	found := hexText.FindStringSubmatch(arg)
	if found == nil {
		return ""
	}
	data, _ := hex.DecodeString(strings.ReplaceAll(found[1], `\x`, "")) // The pattern lets only pairs through.
	return string(data)
}

func numberOf(arg string) int {
	n, _ := strconv.ParseInt(arg, 0, 0) // strace writes numbers as Go does.
	return int(n)
}

// Follow takes in a log. Each write to the file said, which is outside the folder, is something that a person has been told.
func (d *Disk) Follow(log io.Reader, said string) error {
	workingDirs := map[string]string{}
	return readCalls(log, func(c call) error {
		if strings.HasPrefix(c.args[0], "AT_FDCWD") {
			workingDirs[c.process] = textOf(c.args[0])
		}
		args := arguments{left: c.args, workingDir: workingDirs[c.process], at: strings.HasSuffix(strings.TrimSuffix(c.name, "2"), "at")}
		switch {
		case c.name == "chdir":
			workingDirs[c.process] = args.path()
		case c.name == "write" && textOf(c.args[0]) == said:
			d.said = append(d.said, d.now)
		default:
			return d.do(c, args)
		}
		return nil
	})
}

// arguments are read in turn. In calls such as linkat, a folder's descriptor goes before each path.
type arguments struct {
	left       []string
	workingDir string
	at         bool
}

func (a *arguments) next() (arg string) {
	arg = a.left[0]
	a.left = a.left[1:]
	return arg
}

func (a *arguments) path() string {
	dir := a.workingDir
	if a.at {
		dir = textOf(a.next())
	}
	file := textOf(a.next())
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(dir, file)
}

func (d *Disk) do(c call, args arguments) error {
	switch c.name {
	case "openat":
		d.open(textOf(c.result), c.args[2], numberOf(c.args[len(c.args)-1]))
	case "mkdir", "mkdirat":
		d.name(args.path(), &node{kind: folder})
	case "symlink", "symlinkat":
		target := textOf(args.next())
		d.name(args.path(), &node{kind: link, target: target})
	case "unlink", "unlinkat", "rmdir":
		d.name(args.path(), nil)
	case "link", "linkat", "rename", "renameat", "renameat2":
		from, to := args.path(), args.path()
		moved := d.find(from)
		if moved == nil && d.holds(to) {
			return errors.New(from + " is unknown")
		}
		d.name(to, moved)
		if strings.HasPrefix(c.name, "rename") {
			d.name(from, nil)
		}
	case "chmod", "fchmodat":
		file := args.path()
		d.change(d.find(file), change{kind: chmod, size: numberOf(args.next())})
	default:
		d.doToFile(c, d.find(textOf(c.args[0])))
	}
	return nil
}

func (d *Disk) doToFile(c call, file *node) {
	if file == nil {
		return
	}
	switch c.name {
	case "write": // No program here seeks before it.
		d.change(file, change{kind: write, offset: file.size, data: textOf(c.args[1])[:numberOf(c.result)]})
	case "pwrite64":
		d.change(file, change{kind: write, offset: numberOf(c.args[3]), data: textOf(c.args[1])[:numberOf(c.result)]})
	case "ftruncate":
		d.change(file, change{kind: truncate, size: numberOf(c.args[1])})
	case "fchmod":
		d.change(file, change{kind: chmod, size: numberOf(c.args[1])})
	case "fsync", "fdatasync":
		d.sync(file)
	}
}

func (d *Disk) open(file, flags string, mode int) {
	switch found := d.find(file); {
	case found == nil && strings.Contains(flags, "O_CREAT"):
		d.name(file, &node{mode: mode})
	case strings.Contains(flags, "O_TRUNC"):
		d.change(found, change{kind: truncate})
	}
}
