package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/secret"
)

const (
	// renewEvery is less than the five minutes for which Claude keeps what a helper has printed.
	renewEvery  = 4 * time.Minute
	secretTakes = time.Minute
	maxJournal  = 64 << 20
)

// SignIn fills the state folder of a prepared agent. An error may be a [*wire.Failure].
func (a *Agent) SignIn(ctx context.Context) error {
	a.Learn(secret.InVariables(a.plan.Env)...) // The worker has searched the others.
	if a.cli == nil && a.plan.Files == nil {
		return nil
	}
	if err := a.writeState(".keep", nil); err != nil { // A CLI may need the folder, though it gets no file.
		return err
	}
	for name, content := range a.plan.Files {
		if err := a.writeState(name, content); err != nil {
			return err
		}
	}
	if err := a.fetchSecrets(ctx); err != nil {
		return err
	}
	_, err := a.lend(ctx, false)
	if reported, isReported := errors.AsType[*cliError](err); isReported {
		return a.failureOf(reported.Report)
	}
	return err
}

// writeState follows no link that the agent may have left.
func (a *Agent) writeState(name string, content []byte) error {
	a.Learn(secret.InFile(name, content)...)
	private, err := rooted.Open(filepath.Dir(a.State))
	if err != nil {
		return err
	}
	defer private.Close()
	name = filepath.Join(filepath.Base(a.State), name)
	if err := private.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return private.Write(name, content, 0o600, time.Now())
}

// readJournal finds what a session has used, for a CLI that prints that only when it ends well.
func (a *Agent) readJournal(s *session) {
	private, err := rooted.Open(filepath.Dir(a.State))
	if err != nil {
		return
	}
	defer private.Close()
	files, _ := fs.Glob(private.FS(), path.Join(filepath.Base(a.State), a.cli.Journal)) // Without one, the cost stays unknown.
	var sum harness.Usage
	for _, file := range files {
		journal, _ := private.Read(file, maxJournal)
		sum = sum.Plus(a.cli.Tally(journal))
	}
	if sum.TokensIn > s.used().TokensIn {
		s.Total(sum)
	}
}

func (a *Agent) fetchSecrets(ctx context.Context) error {
	for _, wanted := range a.plan.Secrets {
		content, err := a.fetch(ctx, wanted)
		if err != nil {
			return err
		}
		if err := a.writeState(wanted.File, content); err != nil {
			return err
		}
	}
	return nil
}

// fetch runs the user's command as their own shell would. An error does not quote it, since it may hold the key itself.
func (a *Agent) fetch(ctx context.Context, wanted harness.Secret) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, secretTakes)
	defer cancel()
	complaint := a.newTail()
	cmd := exec.CommandContext(limited, wanted.Command[0], wanted.Command[1:]...)
	cmd.Dir = a.Project
	cmd.Env = append(os.Environ(), a.Definition.Env...)
	cmd.Stderr = complaint
	cmd.WaitDelay = time.Second
	content, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil && strings.TrimSpace(string(content)) == "":
		err = errors.New("it printed nothing")
	case err == nil:
		return content, nil
	}
	return nil, unusable("%s, which gives %s its key, has failed (%v). %s\nMake it work in your shell, or %s",
		wanted.Source, a.Harness, err, complaint.String(), a.cli.Login)
}

// keepSecrets keeps the fetched keys fresh, until stop is called.
func (a *Agent) keepSecrets(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing conc.WaitGroup
	renewing.Go(func() {
		for ticks := time.Tick(renewEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				_ = a.fetchSecrets(ctx) // The old key may still do, and the CLI says so if not.
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}
