package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/conductor/conductor/internal/agent/process"
)

// A request is for the keeper. At most one of its parts is set.
type request struct {
	Enter *entry
	// Start comes with the program's three streams, and a pipe for its exit status.
	Start            *process.Program
	Listen           string
	Interrupt, Clear bool
}

// An entry is the first request. With LimitSockets, only Sockets can be reached of the Unix sockets outside the room.
type entry struct {
	LimitSockets bool
	Sockets      []string
}

type reply struct {
	Occupied bool
	// Errno is set if it is the whole of the Error.
	Error string
	Errno syscall.Errno
}

func (r reply) err() error {
	switch {
	case r.Errno != 0:
		return r.Errno
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// A channel carries messages and open files between a worker and a keeper.
// A message is its length, which the files go with, and then a gob, since variables need not be UTF-8.
type channel struct{ *net.UnixConn }

const maxFiles = 4

func newChannel() (ours channel, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return ours, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "channel")
	if ours, err = channelOn(fds[0]); err != nil {
		_ = theirs.Close()
	}
	return ours, theirs, err
}

func channelOn(fd int) (channel, error) {
	file := os.NewFile(uintptr(fd), "channel")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return channel{}, err
	}
	return channel{conn.(*net.UnixConn)}, nil
}

func (c channel) send(message any, files ...*os.File) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(message); err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	if _, _, err := c.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), unix.UnixRights(fds...), nil); err != nil {
		return err
	}
	_, err := c.Write(body.Bytes())
	return err
}

func (c channel) receive(message any) (files []*os.File, err error) {
	length, control := make([]byte, 4), make([]byte, unix.CmsgSpace(4*maxFiles))
	_, controlSize, _, _, err := c.ReadMsgUnix(length, control)
	if err != nil {
		return nil, err
	}
	rights, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil {
		return nil, err
	}
	for _, right := range rights {
		fds, _ := unix.ParseUnixRights(&right) // No other kind is sent.
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return files, gob.NewDecoder(io.LimitReader(c, int64(binary.BigEndian.Uint32(length)))).Decode(message)
}
