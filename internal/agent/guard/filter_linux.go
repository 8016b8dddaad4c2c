package guard

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The offsets in the kernel's seccomp_data. An argument is read by its low half, which comes first.
const (
	numberAt = 0
	archAt   = 4
)

func argumentAt(n uint32) uint32 { return 16 + 8*n }

type program = []bpf.Instruction

var (
	allow  = program{bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}}
	notify = program{bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}}
)

func fail(errno unix.Errno) program {
	return program{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

// when runs a program if the word at an offset passes a test with any of some values. Otherwise it goes on after that.
func when(at uint32, test bpf.JumpTest, values []uint32, then ...program) program {
	body := slices.Concat(then...)
	p := program{bpf.LoadAbsolute{Off: at, Size: 4}}
	for i, value := range values {
		p = append(p, bpf.JumpIf{Cond: test, Val: value, SkipTrue: uint8(len(values) - i)})
	}
	return slices.Concat(p, program{bpf.Jump{Skip: uint32(len(body))}}, body)
}

func onCall(numbers []uint32, then ...program) program {
	return when(numberAt, bpf.JumpEqual, numbers, then...)
}

func onArgument(n uint32, values []uint32, then ...program) program {
	return when(argumentAt(n), bpf.JumpEqual, values, then...)
}

// withoutFastOpen refuses the flag by which a send makes a TCP connection.
func withoutFastOpen(flags uint32) program {
	return when(argumentAt(flags), bpf.JumpBitsSet, []uint32{unix.MSG_FASTOPEN}, fail(unix.EOPNOTSUPP))
}

func socketRules() program {
	families := []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	return slices.Concat(
		onCall([]uint32{unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN}, notify),
		onCall([]uint32{unix.SYS_SENDTO}, withoutFastOpen(3), onArgument(5, []uint32{0}, allow), notify),
		onCall([]uint32{unix.SYS_SENDMSG}, withoutFastOpen(2), notify),
		onCall([]uint32{unix.SYS_SENDMMSG}, withoutFastOpen(3), notify),
		onCall([]uint32{unix.SYS_SOCKET},
			onArgument(2, []uint32{unix.IPPROTO_SCTP}, fail(unix.EPROTONOSUPPORT)), onArgument(0, families, allow), fail(unix.EAFNOSUPPORT)),
		// A ring makes its calls behind the filter's back.
		onCall([]uint32{unix.SYS_IO_URING_SETUP}, fail(unix.ENOSYS)),
		// The worker could not read the addresses of a process that has sealed itself.
		onCall([]uint32{unix.SYS_PRCTL}, onArgument(0, []uint32{unix.PR_SET_DUMPABLE}, fail(0)), allow),
	)
}

func signalRules() program {
	harmless := []uint32{0, uint32(unix.SIGURG)} // Go's programs send the second one to themselves all the time.
	return slices.Concat(
		onCall([]uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO}, onArgument(1, harmless, allow), notify),
		onCall([]uint32{unix.SYS_TGKILL, unix.SYS_RT_TGSIGQUEUEINFO}, onArgument(2, harmless, allow), notify),
		onCall([]uint32{unix.SYS_PIDFD_SEND_SIGNAL}, fail(unix.ENOSYS)),
	)
}

// A 32-bit program of x86 has other numbers for its calls. It runs, but gets none that is guarded.
var (
	socketCalls32 = []uint32{102, 345, 359, 362, 369, 370, 425}
	signalCalls32 = []uint32{37, 178, 238, 270, 335, 424}
)

// firstX32Call is where the numbers of a third set of calls begin, which no program uses.
const firstX32Call = 1 << 30

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

func filter(arch uint32, signals bool) program {
	rules, refused32 := socketRules(), socketCalls32
	if signals {
		rules = slices.Concat(rules, signalRules())
		refused32 = slices.Concat(refused32, signalCalls32)
	}
	return slices.Concat(
		when(archAt, bpf.JumpEqual, []uint32{arch}, when(numberAt, bpf.JumpGreaterOrEqual, []uint32{firstX32Call}, fail(unix.ENOSYS)), rules, allow),
		when(archAt, bpf.JumpEqual, []uint32{unix.AUDIT_ARCH_I386}, onCall(refused32, fail(unix.ENOSYS)), allow),
		fail(unix.ENOSYS),
	)
}

// Install puts the calling thread, and all that it starts, under the filter. Their calls wait until [Serve] has the file.
func Install(signals bool) (*os.File, error) {
	arch, known := architectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("no seccomp filter is written for %s", runtime.GOARCH)
	}
	raw, err := bpf.Assemble(filter(arch, signals))
	if err != nil {
		return nil, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	code := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	// A call that a signal interrupted would be made a second time, on a socket that is already connected.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&code)))
	switch errno {
	case 0:
		return os.NewFile(fd, "guard"), nil
	case unix.EBUSY:
		return nil, errors.New("another program already watches this one's calls by seccomp, as WSL does with mirrored networking")
	}
	return nil, fmt.Errorf("seccomp cannot watch a step's calls (%w), for which Linux 5.19 is needed", errno)
}
