package guard

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A listener is a socket that takes connections or datagrams from anyone.
type listener struct {
	at    netip.Addr
	inode uint64
}

// listenersAt returns the inodes of the sockets that could answer at an address of this machine.
func listenersAt(to netip.AddrPort, tcp bool) (inodes []uint64, err error) {
	protocol := uint8(unix.IPPROTO_UDP)
	if tcp {
		protocol = unix.IPPROTO_TCP
	}
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		listeners, err := listenersOf(family, protocol, to.Port())
		if err != nil {
			return nil, err
		}
		for _, l := range listeners {
			if l.at == to.Addr() || l.at.IsUnspecified() || to.Addr().IsUnspecified() {
				inodes = append(inodes, l.inode)
			}
		}
	}
	return inodes, nil
}

// A question is the kernel's inet_diag_req_v2, behind its header.
type question struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                uint16
	States           uint32
	Port             [2]byte
	_                [46]byte
}

// A description is the kernel's inet_diag_msg.
type description struct {
	_       uint32
	Port    [2]byte
	_       uint16
	Address [16]byte
	_       [44]byte
	Inode   uint32
}

// listenersOf asks the kernel by netlink. Its files in /proc list every connection too, which takes far longer.
func listenersOf(family, protocol uint8, port uint16) (found []listener, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	// A socket of UDP that has no peer counts as closed.
	q := question{Family: family, Protocol: protocol, States: 1 << unix.BPF_TCP_LISTEN, Port: [2]byte{byte(port >> 8), byte(port)}}
	if protocol == unix.IPPROTO_UDP {
		q.States = 1 << unix.BPF_TCP_CLOSE
	}
	q.Header = unix.NlMsghdr{Len: uint32(binary.Size(q)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	asked, _ := binary.Append(nil, binary.NativeEndian, q) // Its size is fixed.
	if _, err := unix.Write(fd, asked); err != nil {
		return nil, err
	}
	for buffer := make([]byte, 8<<10); ; {
		size, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			var d description
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				return found, outcomeOf(m)
			} else if _, err := binary.Decode(m.Data, binary.NativeEndian, &d); err != nil {
				return nil, err
			}
			at := netip.AddrFrom16(d.Address).Unmap()
			if family == unix.AF_INET {
				at = netip.AddrFrom4([4]byte(d.Address[:]))
			}
			if d.Port == q.Port {
				found = append(found, listener{at, uint64(d.Inode)})
			}
		}
	}
}

func outcomeOf(last syscall.NetlinkMessage) error {
	if len(last.Data) < 4 {
		return errors.New("the kernel's answer is cut short")
	}
	if code := int32(binary.NativeEndian.Uint32(last.Data)); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}

// abstractListeners returns the inodes of the sockets that answer to an abstract name.
func abstractListeners(name string) (inodes []uint64) {
	table, _ := os.ReadFile("/proc/net/unix") // Without it, none is the step's own.
	for line := range strings.Lines(string(table)) {
		head, named := strings.CutSuffix(line, " @"+strings.ReplaceAll(name, "\x00", "@")+"\n")
		// Its columns are the number, the count, the protocol, the flags, the type, the state and the inode.
		if columns := strings.Fields(head); named && len(columns) == 7 && (columns[3] == listeningFlags || columns[4] == datagramType) {
			inode, _ := strconv.ParseUint(columns[6], 10, 64)
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

const listeningFlags, datagramType = "00010000", "0002"
