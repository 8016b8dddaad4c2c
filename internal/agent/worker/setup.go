package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/detect"
)

// The inputs of a setup are the paths of the view that it opened and, where it goes by them, these and the step's variables, each after a $.
const (
	manifestsInput = "$manifests"
	historyInput   = "$history"
	placeInput     = "$place"
)

// startSandbox opens the step's sandbox, with what the setup makes. The setup runs only if none of its kept results fits the view.
func (s *step) startSandbox(ctx context.Context) (wire.Run, error) {
	store := s.worker.setups(s.Project)
	if s.NoCache {
		store.Forget()
		s.worker.cacheLayers(s.Project).Forget()
		s.NoCache = false
	}
	if cmp.Or(s.Setup, s.SetupFiles) == "" {
		return wire.Run{Passed: true}, s.openSandbox(layers{})
	}
	recipe := s.setupKey()
	found, likely := store.Find(recipe, s.digests)
	if found == nil {
		s.say("setup: " + cmp.Or(s.Setup, s.SetupFiles))
		done, err := store.Turn(ctx, recipe, s.digests(append(likely, manifestsInput)))
		if err != nil {
			return wire.Run{}, err
		}
		defer done()
		found, _ = store.Find(recipe, s.digests)
		if found == nil {
			return s.runSetup(ctx, store, recipe)
		}
		done()
	}
	s.held = append(s.held, found)
	if found.Unkept && s.Setup != "" {
		return s.runSetup(ctx, store, recipe)
	}
	return wire.Run{Passed: true}, s.startSandboxWith(found)
}

// setupKey stands for all that any setup may depend on without opening it: its variables, which files there are, all that is lent, and its programs.
func (s *step) setupKey() string {
	w := s.worker
	parts := []string{cmp.Or(s.Setup, s.SetupFiles), string(w.confinement.Kind), s.Place, w.homeDigest, s.view.Outline()}
	for _, name := range s.Lent {
		parts = append(parts, name, lentDigest(filepath.Join(w.Project, name)))
	}
	for _, file := range toolsNamedBy(cmp.Or(s.Setup, s.SetupFiles)) {
		parts = append(parts, lentDigest(file))
	}
	return text.Digest(append(parts, text.SortedSet(slices.DeleteFunc(slices.Clone(s.variables.given), isOfShell))...)...)
}

var commandWord = lazy.MustCompile(`[\w./+@-]+`)

// toolsNamedBy returns the files outside the project that a command names, by their full path or as programs on PATH.
func toolsNamedBy(command string) (files []string) {
	for _, word := range commandWord().FindAllString(command, -1) {
		if !strings.Contains(word, "/") {
			word, _ = exec.LookPath(word) // Most words are no program.
		}
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && filepath.IsAbs(word) {
			files = append(files, word)
		}
	}
	return files
}

// isOfShell reports whether a NAME=value pair is one that each shell sets anew.
func isOfShell(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return name == "_" || name == "SHLVL" || name == "PWD"
}

// digests describes the view as it was prepared.
func (s *step) digests(inputs []string) map[string]string {
	digests := map[string]string{}
	for _, input := range inputs {
		switch variable := strings.TrimPrefix(input, "$"); {
		case input == manifestsInput:
			// A tool that finds no manifest opens none, so a new one must count too.
			for _, file := range s.view.Files(detect.ListsDependencies) {
				digests[input] = text.Digest(digests[input], file, s.view.Digest(file))
			}
		case input == historyInput:
			digests[input] = text.Digest(s.view.Commit(), fmt.Sprint(s.Tags, s.Refs))
		case input == placeInput:
			digests[input] = s.place
		case input != variable && slices.Contains(stepVariables, variable):
			digests[input] = s.variable(variable)
		default:
			digests[input] = s.view.Digest(input)
		}
	}
	return digests
}

// lentDigest goes by the size and time of each file, since what is lent may be very large.
func lentDigest(path string) string {
	var files []string
	_ = filepath.WalkDir(sandbox.Resolve(path), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What cannot be read is no input.
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			files = append(files, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
		return nil
	})
	return text.Digest(files...)
}

// runSetup runs the setup, and keeps what it has made. After a failure, or with a service, the step goes on in the same sandbox.
func (s *step) runSetup(ctx context.Context, store setups.Store, recipe string) (wire.Run, error) {
	made, err := store.Begin()
	if err != nil {
		return wire.Run{}, fmt.Errorf("keep the setup's result: %w", err)
	}
	s.held = append(s.held, made)
	made.Recipe = recipe
	made.Inputs = s.digests([]string{manifestsInput})
	if err := s.openSandbox(layers{filled: made}); err != nil {
		return wire.Run{}, err
	}
	command := cmp.Or(s.Setup, s.SetupFiles)
	s.say("setup: " + command)
	trace := s.view.Trace()
	run := s.runCommand(ctx, wire.Command{Run: command}, true)
	read, usedGit, effects := trace.End()
	if usedGit {
		read = append(read, historyInput)
	}
	switch {
	case ctx.Err() != nil:
		return run, ctx.Err()
	case s.Once: // It has had credentials that no other step may get.
		return run, nil
	case !run.Passed || s.box.Occupied() || s.madeWithSecrets(made, effects):
		return s.noteNothingKept(store, made, run)
	}
	s.closeSandbox()
	if err := s.keep(ctx, made, read, effects); err != nil {
		return run, fmt.Errorf("keep the setup's result: %w", err)
	}
	return run, s.startSandboxWith(made)
}

// madeWithSecrets reports whether a setup has copied a secret into what it has made.
func (s *step) madeWithSecrets(made *setups.Result, effects view.Effects) bool {
	paths := []string{made.Dir, s.view.Private}
	for _, name := range slices.Concat(effects.Added, effects.Changed) {
		paths = append(paths, filepath.Join(s.view.Top, name))
	}
	return s.anyHoldsSecret(paths...)
}

// noteNothingKept notes that the setup has no result to keep, which spares it the steps that want only its files.
func (s *step) noteNothingKept(store setups.Store, made *setups.Result, run wire.Run) (wire.Run, error) {
	if s.Setup == "" {
		s.box.Clear()
		run.Passed = true
	}
	// The sandbox still writes to the folder of made, which nobody will find, and which is removed once it is released.
	if known, _ := store.Find(made.Recipe, func([]string) map[string]string { return made.Inputs }); known != nil {
		known.Release()
		return run, nil
	}
	note, err := store.Begin()
	if err != nil {
		return run, err
	}
	defer note.Release()
	note.Record = setups.Record{Recipe: made.Recipe, Inputs: made.Inputs, Unkept: true}
	return run, note.Save()
}

// keep moves what the setup has made into its result, and leaves the view as it was prepared.
func (s *step) keep(ctx context.Context, made *setups.Result, read []string, effects view.Effects) error {
	if err := made.Take(s.view.Top, effects.Added, effects.Changed); err != nil {
		return err
	}
	if err := setups.Copy(s.view.Private, made.Private(), agentState); err != nil {
		return err
	}
	s.view.Changed()
	if err := s.view.Prepare(ctx, &s.Delegation, s.origin); err != nil {
		return err
	}
	inputs := slices.Concat(read, s.variablesIn(read), []string{manifestsInput})
	if s.worker.confinement.Overlays || made.Mentions(s.view.Home) {
		inputs = append(inputs, placeInput)
	}
	made.Inputs = s.digests(inputs)
	made.Removed = effects.Removed
	return made.Save()
}

// variablesIn returns, as inputs, the step's variables that the setup or a script of its mentions.
func (s *step) variablesIn(read []string) (inputs []string) {
	const maxScript = 64 << 10
	scripts := []string{cmp.Or(s.Setup, s.SetupFiles)}
	for _, file := range read {
		scripts = append(scripts, s.view.Text(file, maxScript))
	}
	for _, variable := range stepVariables {
		if slices.ContainsFunc(scripts, func(script string) bool { return strings.Contains(script, variable) }) {
			inputs = append(inputs, "$"+variable)
		}
	}
	return inputs
}

// startSandboxWith opens a sandbox that has a setup's result: in layers where there are overlays, and otherwise as a copy.
func (s *step) startSandboxWith(result *setups.Result) error {
	if result.Unkept {
		return s.openSandbox(layers{})
	}
	var err error
	var copied []string
	defer func() { s.view.ShelveOnRelease(copied) }() // Nothing that the setup made is the agent's work.
	for _, file := range result.Removed {
		if err := s.view.Remove(file); err != nil {
			return err
		}
	}
	if !s.worker.confinement.Overlays || s.copiesSetup {
		copied, err = s.copyLayers(result)
	}
	if err := errors.Join(err, setups.Copy(result.Changed(), s.view.Top, copied...), setups.Copy(result.Private(), s.view.Private)); err != nil {
		copied = nil
		return fmt.Errorf("give the view the setup's result: %w", err)
	}
	return s.openSandbox(layers{given: result})
}

// copyLayers gives the view what would be layers below it, and returns the folders among that. It copies only what the view's shelf lacks.
func (s *step) copyLayers(result *setups.Result) (folders []string, err error) {
	for name, from := range result.Layered() {
		lacking := []string{name}
		if stamp.Of(filepath.Join(from, name)).Folder() {
			lacking, folders = s.view.Unshelve(result.Dir, name), append(folders, name)
		}
		for _, file := range lacking {
			if !stamp.Of(filepath.Join(from, file)).Exists() { // A step has added it.
				continue
			}
			if err := setups.CopyOne(from, s.view.Top, file); err != nil {
				return nil, err
			}
		}
	}
	return folders, nil
}
