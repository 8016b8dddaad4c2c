package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/agent/process"
)

// eachRoom runs a test in a room of each kind that this machine has.
func eachRoom(t *testing.T, policy Policy, test func(t *testing.T, room process.Room)) {
	for kind, open := range map[Kind]func(Policy, string) (process.Room, error){
		Landlock:   Restrict,
		Namespaces: func(p Policy, mark string) (process.Room, error) { return Enclose(p, mark) },
	} {
		t.Run(string(kind), func(t *testing.T) {
			probe, err := open(Policy{Read: System}, t.TempDir())
			if err != nil {
				t.Skip(err)
			}
			probe.Close()
			room, err := open(policy.With(Policy{Read: System}), t.TempDir())
			must(t, err)
			defer room.Close()
			test(t, room)
		})
	}
}

func run(t *testing.T, room process.Room, mayServe bool, argv ...string) (string, error) {
	var out strings.Builder
	program := process.Program{Argv: argv, Dir: "/", Env: []string{"PATH=/usr/bin:/bin", "ODD=\xff"}}
	err := process.Run(t.Context(), process.Spec{Program: program, Room: room, Stdout: &out, MayServe: mayServe})
	return out.String(), err
}

func TestARoomGivesWhatItsPolicyLists(t *testing.T) {
	top := machine(t)
	policy := Policy{Read: []string{top + "/link"}, Write: []string{top + "/granted/inner"}, Hidden: []string{top + "/granted/secret", top + "/granted/private"}}
	eachRoom(t, policy, func(t *testing.T, room process.Room) {
		for script, works := range map[string]bool{
			"grep . link/file": true, "touch granted/inner/new": true, "echo >>granted/file": false,
			"grep . granted/secret": false, "grep . granted/private/file": false, "grep . other/file": false,
		} {
			if out, err := run(t, room, false, "/bin/sh", "-c", "cd "+top+" && "+script); (err == nil) != works {
				t.Errorf("%s ends with %v: %s", script, err, out)
			}
		}
		_, err := os.ReadFile(top + "/other/file") // The worker itself is not confined.
		must(t, err)
	})
}

func TestARoomSaysHowAProgramEnded(t *testing.T) {
	eachRoom(t, Policy{}, func(t *testing.T, room process.Room) {
		var endings []string
		for _, script := range []string{"exit 7", "kill -9 $$", `[ "$ODD" = "$(printf '\377')" ] && exit 1`} {
			_, err := run(t, room, false, "/bin/sh", "-c", script)
			endings = append(endings, err.Error())
		}
		if !slices.Equal(endings, []string{"exit status 7", "signal: killed", "exit status 1"}) {
			t.Errorf("%q", endings)
		}
		if _, err := run(t, room, false, "/usr/bin/no-such-program"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing program: %v", err)
		}
	})
}

func TestOnlyAServiceOutlivesItsProgram(t *testing.T) {
	eachRoom(t, Policy{}, func(t *testing.T, room process.Room) {
		for _, mayServe := range []bool{false, true} {
			_, err := run(t, room, mayServe, "/bin/sh", "-c", "sleep 600 >/dev/null 2>&1 &")
			must(t, err)
			if room.Occupied() != mayServe {
				t.Errorf("with a service allowed (%t), the room is occupied: %t", mayServe, !mayServe)
			}
		}
		if room.Clear(); room.Occupied() {
			t.Error("a cleared room is occupied")
		}
	})
}
