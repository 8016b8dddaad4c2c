package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/text"
)

// Enclosure is a [process.Room] with namespaces of its own. Bubblewrap builds them, and starts the keeper in them.
type Enclosure struct {
	mark       string
	bubblewrap *exec.Cmd

	mu     sync.Mutex // Held from a request to its reply.
	keeper channel
}

// Enclose builds a room from a policy. The mark is the value of [process.Marker] in it.
func Enclose(policy Policy, mark string) (*Enclosure, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed; install it, version 0.11 or later")
	}
	// The keeper is this very program, even if its file has been replaced since.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	ours, theirs, err := newChannel()
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	cmd := exec.Command(program, slices.Concat(namespaceArgs(policy), treeArgs(policy), keeperArgv)...)
	cmd.Env = []string{}
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{theirs, self}
	cmd.Stderr = &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = startScoped(cmd)
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	e := &Enclosure{mark: mark, bubblewrap: cmd, keeper: ours}
	if _, _, err := e.ask(request{Enter: &entry{policy.OwnNetwork, socketsAmong(policy)}}); err != nil {
		e.Close()
		return nil, explain(complaint.String(), err)
	}
	return e, nil
}

func namespaceArgs(policy Policy) []string {
	args := []string{"--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-uts", "--new-session", "--cap-drop", "ALL"}
	if policy.OwnNetwork {
		args = append(args, "--unshare-net")
	}
	if !mayMount() {
		return append(args, "--unshare-user")
	}
	// Root stays itself, with the powers that installing packages needs. A namespace of users would hold no other owner.
	for _, power := range []string{"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_SETUID", "CAP_SETGID", "CAP_KILL"} {
		args = append(args, "--cap-add", power)
	}
	return args
}

func mayMount() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

func socketsAmong(policy Policy) []string {
	return slices.DeleteFunc(slices.Concat(policy.Read, policy.Write), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})
}

// explain adds the way forward to what bubblewrap has said.
func explain(complaint string, err error) error {
	complaint = text.Clip(complaint, 400)
	switch {
	case complaint == "":
		return fmt.Errorf("enter the namespaces: %w", err)
	case strings.Contains(complaint, "Unknown option"):
		return errors.New("this bubblewrap has no overlays; install version 0.11 or later")
	case strings.Contains(complaint, "overlay"):
		return fmt.Errorf("a folder cannot be overlaid (%s); move it to a local file system, or use Linux 5.11 or later", complaint)
	}
	return fmt.Errorf("namespaces are not allowed here (%s); let bubblewrap make user namespaces, "+
		"in the container's options, in AppArmor or with the sysctl user.max_user_namespaces", complaint)
}

// TakesChanges returns an error if a folder's file system is known to be unfit for the [Mount.Changes] over layers.
func TakesChanges(dir string) error {
	unfit := map[uint32]string{
		unix.OVERLAYFS_SUPER_MAGIC: "an overlay", unix.NFS_SUPER_MAGIC: "NFS", unix.FUSE_SUPER_MAGIC: "FUSE",
		unix.ECRYPTFS_SUPER_MAGIC: "eCryptfs", unix.V9FS_MAGIC: "9P", unix.CIFS_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB",
	}
	var info unix.Statfs_t
	if err := unix.Statfs(dir, &info); err != nil {
		return err
	}
	if name := unfit[uint32(info.Type)]; name != "" {
		return fmt.Errorf("%s is on %s, which an overlay cannot write to; set XDG_CACHE_HOME to a folder on a local disk", dir, name)
	}
	return nil
}

func (e *Enclosure) ask(r request, files ...*os.File) (answer reply, given []*os.File, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.keeper.send(r, files...); err != nil {
		return answer, nil, err
	}
	if given, err = e.keeper.receive(&answer); err != nil {
		return answer, nil, err
	}
	return answer, given, answer.err()
}

// Start implements [process.Room].
func (e *Enclosure) Start(p process.Program, streams process.Streams) (wait func() error, err error) {
	status, report, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()
	// As in os/exec, the last value of a variable counts.
	p.Env = (&exec.Cmd{Env: append(slices.Clip(p.Env), "PWD="+p.Dir, process.Marker+"="+e.mark)}).Environ()
	if _, _, err := e.ask(request{Start: &p}, streams[0], streams[1], streams[2], report); err != nil {
		_ = status.Close()
		return nil, &fs.PathError{Op: "fork/exec", Path: p.Argv[0], Err: err}
	}
	return func() error {
		defer status.Close()
		var ended syscall.WaitStatus
		if json.NewDecoder(status).Decode(&ended) != nil {
			return errors.New("the sandbox was killed")
		}
		return process.Outcome(ended)
	}, nil
}

// Listen listens on a TCP address of the room's own network.
func (e *Enclosure) Listen(address string) (net.Listener, error) {
	_, files, err := e.ask(request{Listen: address})
	if err != nil {
		return nil, fmt.Errorf("listen on %s in the sandbox: %w", address, err)
	}
	defer files[0].Close()
	return net.FileListener(files[0])
}

// Occupied implements [process.Room].
func (e *Enclosure) Occupied() bool {
	answer, _, _ := e.ask(request{}) // Without its keeper, a room is empty.
	return answer.Occupied
}

// Interrupt implements [process.Room].
func (e *Enclosure) Interrupt() {
	_, _, _ = e.ask(request{Interrupt: true}) // Without its keeper, a room is empty.
}

// Clear implements [process.Room].
func (e *Enclosure) Clear() {
	_, _, _ = e.ask(request{Clear: true}) // Without its keeper, a room is empty.
}

// Close implements [process.Room]. Its mounts are gone when it returns.
func (e *Enclosure) Close() {
	_ = e.keeper.Close()
	_ = e.bubblewrap.Wait()
}
