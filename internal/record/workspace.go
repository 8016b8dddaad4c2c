// Package record is the aidlc/ folder of a project on disk: its intents, and how they change so that any crash is survived.
// Paths are relative to the project, with forward slashes.
package record

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
)

// StateFile is the plan of an intent, in its folder.
const StateFile = "aidlc-state.md"

const (
	localDir    = ".aidlc-local"
	activeSpace = layout.Root + "/active-space"
	spokenTo    = layout.Root + "/.aidlc-spoken-to"
)

// ErrNoIntent means that a project has no workflow yet.
var ErrNoIntent = next.Errorf("this project has no intent yet; "+
	"start one with %s, or try %s", next.Start, next.Demo)

// NoIntent is [ErrNoIntent], with a word on any workflow in the project that Conductor does not read.
func NoIntent(project string) error {
	if advice := FirstVersionAdvice(project); advice != "" {
		return fmt.Errorf("%w\n%s", ErrNoIntent, advice)
	}
	return ErrNoIntent
}

// ErrAllArchived means that a project has no workflow but those that were set aside.
var ErrAllArchived = next.Errorf("every intent of this project is archived; start another with %s", next.Start)

// Intent names one workflow of a project.
type Intent struct {
	Project string
	layout.Paths
}

// NewIntent names one, which need not exist.
func NewIntent(project, space, name string) Intent {
	return Intent{Project: project, Paths: layout.Paths{Space: space, Name: name}}
}

// Abs turns a path of the project into one of the machine.
func (i Intent) Abs(file string) string { return filepath.Join(i.Project, file) }

// Local is the machine's path of a file that stays out of git.
func (i Intent) Local(name string) string { return filepath.Join(i.Project, i.Dir(), localDir, name) }

// ActiveSpace is the space in which new intents start.
func ActiveSpace(project string) string {
	return cmp.Or(readLine(filepath.Join(project, activeSpace)), layout.DefaultSpace)
}

// NoteSpokenTo marks the intent as the one in whose audit this clone's latest chat message stands.
func (i Intent) NoteSpokenTo() error {
	if i.SpokenTo() == i.ID() {
		return nil
	}
	if err := Prepare(i.Project); err != nil {
		return err
	}
	return os.WriteFile(i.Abs(spokenTo), []byte(i.ID()+"\n"), 0o644)
}

// SpokenTo returns the id of the project's intent that has that mark, or "".
func (i Intent) SpokenTo() string { return readLine(i.Abs(spokenTo)) }

func readLine(file string) string {
	data, _ := os.ReadFile(file) // These files are optional.
	return strings.TrimSpace(text.Decode(data))
}

// List returns the intents of every space. It trusts the folders, since intents.json can be stale.
func List(project string) []Intent {
	return slices.DeleteFunc(folders(project), func(intent Intent) bool { return !intent.exists() })
}

// folders returns an intent for each folder that may hold one.
func folders(project string) (intents []Intent) {
	spaces, _ := os.ReadDir(filepath.Join(project, layout.Root, "spaces"))
	for _, space := range spaces {
		entries, _ := os.ReadDir(filepath.Join(project, layout.Root, "spaces", space.Name(), "intents"))
		for _, entry := range entries {
			if entry.IsDir() {
				intents = append(intents, NewIntent(project, space.Name(), entry.Name()))
			}
		}
	}
	return intents
}

// Lookup returns the intent of a space with exactly a name, if there is one.
func Lookup(project, space, name string) (intent Intent, found bool) {
	intent = NewIntent(project, space, name)
	isName := func(word string) bool { return filepath.IsLocal(word) && filepath.Base(word) == word && word != "." }
	return intent, isName(space) && isName(name) && intent.exists()
}

func (i Intent) exists() bool {
	for _, sign := range []string{StateFile, "audit"} {
		if _, err := os.Stat(i.Abs(i.Dir() + "/" + sign)); err == nil {
			return true
		}
	}
	return i.interruptedTransactions() != nil
}

// Find returns the intent with a name, a part of one or a ticket's number or, for "", the active one, which is never an archived one.
func Find(project, name string) (Intent, error) {
	// The usual cases need no list of all intents.
	if intent, found := Lookup(project, layout.DefaultSpace, name); found && intent.ID() == name {
		return intent, nil
	}
	if intent, found := Lookup(project, ActiveSpace(project), activeIn(project, ActiveSpace(project))); name == "" && found && !intent.Archived() {
		return intent, nil
	}
	all := List(project)
	if len(all) == 0 {
		return Intent{}, NoIntent(project)
	}
	candidates := all
	if name == "" {
		candidates = slices.DeleteFunc(slices.Clone(all), Intent.Archived)
		if len(candidates) == 0 {
			return Intent{}, fmt.Errorf("%w, or name one of these with --intent:%s", ErrAllArchived, listIntents(all))
		}
	}
	for _, matches := range matchers(project, name) {
		found := slices.DeleteFunc(slices.Clone(candidates), func(i Intent) bool { return !matches(i) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return Intent{}, fmt.Errorf("there are several intents; choose one with --intent:%s", listIntents(found))
		}
	}
	return Intent{}, fmt.Errorf("there is no intent %q; choose one of these:%s", name, listIntents(all))
}

func activeIn(project, space string) string {
	return readLine(filepath.Join(project, layout.Root, "spaces", space, "intents", "active-intent"))
}

// matchers are the ways to tell which intent is meant, the surest first.
func matchers(project, name string) []func(Intent) bool {
	space := ActiveSpace(project)
	if name != "" {
		return []func(Intent) bool{
			func(i Intent) bool { return i.ID() == name || i.Space+"/"+i.Name == name },
			func(i Intent) bool { return i.Space == space && i.Name == name },
			func(i Intent) bool { return i.Name == name || i.label() == name },
			func(i Intent) bool { return i.isFor(name) && !i.Archived() },
			func(i Intent) bool { return i.isFor(name) },
			func(i Intent) bool {
				return distinguishing().ReplaceAllString(i.Name, "") == name || distinguishing().ReplaceAllString(i.label(), "") == name
			},
			// A number is a ticket's, and would be a part of many a date.
			func(i Intent) bool {
				return !ticketNumber().MatchString(name) && strings.Contains(i.ID(), strings.ToLower(name))
			},
		}
	}
	return []func(Intent) bool{
		func(i Intent) bool { return i.Space == space && i.UnderWay() },
		func(i Intent) bool { return !i.Convened() && i.UnderWay() },
		func(i Intent) bool { return i.Space == space },
		func(Intent) bool { return true },
	}
}

var ticketNumber = lazy.MustCompile(`^\d+$`)

// isFor reports whether a name such as "7", "#7" or "api#7" is that of the intent's ticket.
func (i Intent) isFor(name string) bool {
	repo, digits, inRepo := strings.Cut(name, "#")
	if !inRepo {
		digits = name
	}
	number, err := strconv.Atoi(digits)
	if err != nil {
		return false
	}
	s, _ := i.Shipping() // Its own commands name a file that cannot be read.
	return s.Ticket != nil && s.Ticket.Number == number && (!inRepo || repo == "" || strings.EqualFold(repo, s.Ticket.Repo))
}

func listIntents(intents []Intent) (lines string) {
	for _, intent := range intents {
		lines += "\n  " + intent.ID()
	}
	return lines
}

func (i Intent) label() string {
	_, label, _ := strings.Cut(i.Name, "-")
	return label
}

func (i Intent) plan() (*state.File, error) {
	data, _ := os.ReadFile(i.Abs(i.Dir() + "/" + StateFile))
	return state.Parse(data)
}

// UnderWay reports whether the workflow is not complete, by its state file alone.
func (i Intent) UnderWay() bool {
	file, err := i.plan()
	return err != nil || !file.Finished()
}

// Archived reports whether the intent has been set aside, by Conductor or by the original.
func (i Intent) Archived() bool {
	file, err := i.plan()
	return err == nil && file.Archived()
}
