package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/history"
)

// A list is a set of granted files that many delegations share. Workers fetch it, and its files, by hash.
type list struct {
	hash  string
	blobs map[string][]byte
	holds map[string]bool // By path.
}

// The shelf holds the approved work that the current stage may read.
// It is stocked again whenever a person has had the chance to edit something.
type shelf struct {
	key string
	// common is for everyone, units holds the artifacts of all units, and extras the source that git lacks.
	common, units, extras *list
	rules                 []brief.Section
	inputs, library       []string
	prints                *status.Fingerprints
	cache                 map[string]cached
	// offers holds the commit that views check out, by its base and its tree.
	offers map[[2]string]string
}

type cached struct {
	stamp stamp.Stamp
	file  bus.File
}

func (e *Engine) stock(row state.Row, v *history.Visit) error {
	key := fmt.Sprint(row.Slug, v.Number, e.record.Ledger.Stage(row.Slug).Openings, len(v.Questions)-len(v.Open()))
	if e.shelf.key == key {
		return nil
	}
	if err := e.record.AwaitDocuments(); err != nil {
		return err
	}
	fresh := shelf{key: key, rules: e.rules(row.Phase), inputs: e.Below(e.InputsDir()), prints: &status.Fingerprints{Record: e.record}, cache: e.shelf.cache, offers: map[[2]string]string{}}
	if fresh.cache == nil {
		fresh.cache = map[string]cached{}
	}
	common, units := e.approvedFiles(row)
	var extras []string
	var err error
	if v.Source != "" {
		if err = e.openRepo(); err == nil {
			extras, err = e.repo.Extras(v.Source, e.referee().Copy)
		}
	}
	if err != nil {
		return err
	}
	fresh.library = e.libraryFolders(v.Source, common)
	var commonErr, unitsErr, extrasErr error
	fresh.common, commonErr = e.listOf(slices.Concat(common, fresh.inputs), fresh.cache)
	fresh.units, unitsErr = e.listOf(units, fresh.cache)
	fresh.extras, extrasErr = e.listOf(extras, fresh.cache)
	if err = cmp.Or(commonErr, unitsErr, extrasErr); err == nil {
		e.shelf = fresh
	}
	return err
}

// approvedFiles lists the team's documents, and those of every completed stage before this one.
func (e *Engine) approvedFiles(current state.Row) (common, units []string) {
	common = slices.Concat(e.Below(e.SpaceDir()+"/memory"), e.Below(e.SpaceDir()+"/knowledge"))
	if current.Slug != record.CodeKnowledge {
		common = append(common, e.Below(e.SpaceDir()+"/codekb")...)
	}
	for _, row := range e.record.State.Rows()[:e.record.State.Index(current.Slug)] {
		if row.Mark != state.Completed {
			continue
		}
		common = append(common, e.documentsIn(e.OwnDir(row))...)
		if s := e.pack.Stage(row.Slug); s == nil || s.PerUnit() {
			for _, unit := range e.record.Units(row.Phase) {
				units = append(units, e.documentsIn(e.StageDir(row, unit))...)
			}
		}
	}
	return slices.DeleteFunc(common, func(file string) bool { return strings.Contains(file, "/contributions/") }), units
}

// libraryFolders names the folders of reference documents that a view holds: the team's, and an installed original's.
func (e *Engine) libraryFolders(source string, granted []string) (folders []string) {
	team := e.SpaceDir() + "/knowledge/"
	if slices.ContainsFunc(granted, func(file string) bool { return strings.HasPrefix(file, team) }) {
		folders = append(folders, team)
	}
	if installed := path.Join(e.settings.Pack, "knowledge"); e.pack.Installed && source != "" && e.repo.Resolve(source+":"+installed) != "" {
		folders = append(folders, installed+"/")
	}
	return folders
}

// A listing is what a folder held when it was last changed.
type listing struct {
	changed time.Time
	files   []string
}

// documentsIn reads a folder only if it has changed. One that changed just now is read again, since clocks are coarse.
func (e *Engine) documentsIn(dir string) []string {
	info, err := os.Lstat(e.Abs(dir))
	if err != nil {
		return nil
	}
	if known := e.listings[dir]; known.changed.Equal(info.ModTime()) {
		return known.files
	}
	files := e.Documents(dir)
	if e.listings == nil {
		e.listings = map[string]listing{}
	}
	if time.Since(info.ModTime()) > 100*time.Millisecond {
		e.listings[dir] = listing{info.ModTime(), files}
	}
	return files
}

func (e *Engine) listOf(paths []string, cache map[string]cached) (*list, error) {
	l := &list{blobs: make(map[string][]byte, len(paths)+1), holds: make(map[string]bool, len(paths))}
	var files []bus.File
	for _, name := range paths {
		if now := stamp.Of(e.Abs(name)); cache[name].stamp != now {
			file, err := e.readGranted(name, now)
			if err != nil {
				return nil, fmt.Errorf("%w; agents are to read that file, so mend it or move it away", err)
			}
			cache[name] = cached{now, file}
		}
		if file := cache[name].file; file.Path != "" {
			l.blobs[file.Hash], file.Data = file.Data, nil
			files, l.holds[name] = append(files, file), true
		}
	}
	encoded, err := json.Marshal(files)
	l.hash = text.Hash(encoded)
	l.blobs[l.hash] = encoded
	return l, err
}

func (e *Engine) readGranted(name string, now stamp.Stamp) (file bus.File, err error) {
	file = bus.File{Path: name, Executable: now.Executable()}
	switch {
	case strings.HasPrefix(name, record.Root+"/"):
		file.Data, err = e.record.Bytes(name)
	case now.Link():
		var target string
		target, err = os.Readlink(e.Abs(name))
		file.Link, file.Data = true, []byte(target)
	case now.Folder():
		return bus.File{}, nil
	default:
		file.Data, err = os.ReadFile(e.Abs(name))
	}
	file.Hash = text.Hash(file.Data)
	return file, err
}
