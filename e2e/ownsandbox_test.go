package e2e

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/launch"
	"github.com/conductor/conductor/internal/agent/mockmodel"
	"github.com/conductor/conductor/internal/agent/process"
)

// A machine that has Conductor's sandbox never asks for a CLI's own, so this test starts the agents itself.
func TestTheCLIsOwnSandboxesKeepAnAgentIn(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			need(t, name)
			need(t, "socat") // Claude's needs it on Linux.
			p := newProject(t, "")
			private := p.probe + "/private"
			model := &mockmodel.Model{Commands: []string{fmt.Sprintf("echo a >inside; echo a >%s/report; echo a >%s/by-shell", private, p.home)}}
			if name == "claude" {
				write := func(file string) string { return `{"content":"a","file_path":` + strconv.Quote(file) + `}` }
				model.Calls = calls("Write", write(private+"/written"), "Write", write(p.home+"/by-tool"))
			}
			p = p.mock(model)
			must(t, os.MkdirAll(private+"/tmp", 0o700))
			agent := &launch.Agent{
				Harness: name, Brief: "Work.", Output: io.Discard, Say: func(string) {},
				Call: harness.Call{
					Dir: p.dir, Top: p.dir, Private: private, State: private + "/state", Home: p.home, Sandbox: harness.OwnSandbox,
					Env: append(p.env, "TMPDIR="+private+"/tmp"),
				},
			}
			defer agent.Close()
			_, err := agent.Prepare(t.Context())
			must(t, err)
			_, err = agent.Run(t.Context(), &process.Local{Mark: private}, nil)
			must(t, err)
			equal(t, []bool{p.exists("inside"), p.exists(private + "/report"), p.exists(private + "/written")}, []bool{true, true, name == "claude"})
			equal(t, []bool{p.exists(p.home + "/by-shell"), p.exists(p.home + "/by-tool")}, []bool{false, false})
		})
	}
}
