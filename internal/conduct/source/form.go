package source

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

// workingForms are the files of one tree that a checkout holds in another form than git stores, or that are large.
type workingForms struct {
	// rules stands for all that decides how files are converted.
	rules string
	tree  code.Tree
	small map[string]git.Entry
	large map[string]wire.LargeFile
	// decrypted are those of both that may hold what git keeps secret.
	decrypted map[string]bool
}

// inWorkingForm converts a tree of the whole repository. It looks only at what has changed since the last one.
func (v *Views) inWorkingForm(whole code.Tree, found treeSurvey) (viewTree, error) {
	outside := v.repo.outsideAttributes()
	mayConvert := len(found.attributes) > 0 || outside != ""
	if !mayConvert && len(found.large) == 0 {
		return viewTree{tree: whole}, nil
	}
	rules := text.Digest(fmt.Sprint(found.attributes), outside, v.repo.lastConfig.stamps)
	// No ref holds the last tree, so `git gc` may have taken a part of it.
	if v.forms.rules != rules || v.convertChanges(whole, found, mayConvert) != nil {
		v.forms = workingForms{rules: rules, small: map[string]git.Entry{}, large: map[string]wire.LargeFile{}, decrypted: map[string]bool{}}
		if err := v.convertChanges(whole, found, mayConvert); err != nil {
			v.forms = workingForms{}
			return viewTree{}, err
		}
	}
	converted, err := v.Edit(whole, v.forms.small)
	if err != nil {
		return viewTree{}, err
	}
	s, edits := viewTree{decrypted: slices.Sorted(maps.Keys(v.forms.decrypted))}, map[string]git.Entry{}
	for _, file := range slices.Sorted(maps.Keys(v.forms.large)) {
		s.large = append(s.large, v.forms.large[file])
		edits[file] = git.Entry{}
	}
	s.tree, err = v.Edit(converted, edits)
	return s, err
}

// convertChanges moves the working forms on to another tree.
func (v *Views) convertChanges(whole code.Tree, found treeSurvey, mayConvert bool) error {
	last, err := v.Edit(v.forms.tree, nil)
	if err != nil {
		return err
	}
	changes, err := changesIn(v.git, code.Change{From: last, To: whole})
	if err != nil {
		return err
	}
	written := map[string]git.Entry{}
	for _, c := range changes {
		delete(v.forms.small, c.Path)
		delete(v.forms.large, c.Path)
		delete(v.forms.decrypted, c.Path)
		if isPlain(c.To) {
			written[c.Path] = c.To
		}
	}
	v.forms.tree = whole
	if len(written) == 0 {
		return nil
	}
	s, err := v.repo.scratchWith(nil)
	if err != nil {
		return err
	}
	defer s.remove()
	var attributes map[string]map[string]string
	if mayConvert {
		if attributes, err = s.attributesOf(written, found.attributes); err != nil {
			return err
		}
	}
	config := v.repo.config()
	maps.DeleteFunc(written, func(file string, _ git.Entry) bool {
		return (!mayConvert || !config.converts(attributes[file])) && found.large[file].ID == ""
	})
	for file := range written {
		if config.decrypts(attributes[file]["filter"]) {
			v.forms.decrypted[file] = true
			v.cleanup.arm()
		}
	}
	return v.takeWorkingForms(s, written)
}

// attributesOf asks git for those of each file's attributes that bear on its form, under these attribute files.
func (s *scratch) attributesOf(files, attributes map[string]git.Entry) (map[string]map[string]string, error) {
	if err := s.stage(attributes); err != nil {
		return nil, err
	}
	names := []string{"filter", "ident", "working-tree-encoding", "text", "eol"}
	out, err := s.git.Pipe(git.Input(slices.Collect(maps.Keys(files))), append([]string{"check-attr", "--cached", "-z", "--stdin"}, names...)...)
	if err != nil {
		return nil, err
	}
	all := map[string]map[string]string{}
	// Each file has a triple of its path, the attribute and the value for each name.
	for fields := range slices.Chunk(strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), 3*len(names)) {
		values := map[string]string{}
		for triple := range slices.Chunk(fields, 3) {
			values[triple[1]] = triple[2]
		}
		all[fields[0]] = values
	}
	return all, nil
}

// converts reports whether git may write a file with these attributes other than as it is stored.
func (c config) converts(attributes map[string]string) bool {
	given := func(name string) bool { return isGiven(attributes[name]) }
	switch {
	case given("filter") || given("ident") || given("working-tree-encoding"):
		return true
	case attributes["text"] == "unset":
		return false
	case given("eol"):
		return attributes["eol"] == "crlf"
	}
	return c.isOn("core.autocrlf") || given("text") && strings.EqualFold(c["core.eol"], "crlf")
}

// takeWorkingForms takes each file from the person's checkout if that has this very version, and otherwise has git write it.
// So a file that they have not fetched or unlocked stays as they see it.
func (v *Views) takeWorkingForms(s *scratch, files map[string]git.Entry) error {
	if len(files) == 0 {
		return nil
	}
	stamps := map[string]stamp.Stamp{}
	for file := range files {
		stamps[file] = v.repo.onDisk(file)
	}
	checkout, err := v.checkout()
	if err != nil {
		return err
	}
	others := map[string]git.Entry{}
	for file, entry := range files {
		own := filepath.Join(v.repo.top, file)
		same := v.entry(checkout, file).ID == entry.ID && stamps[file].Exists() && !stamps[file].Link()
		if !same || v.take(file, entry, own, stamps[file]) != nil {
			others[file] = entry
		}
	}
	if err := s.checkOut(others); err != nil {
		return fmt.Errorf("%w; the filter must work for Conductor as it does for `git checkout`", err)
	}
	for file, entry := range others {
		written := filepath.Join(s.files(), file)
		if err := v.take(file, entry, written, stamp.Of(written)); err != nil {
			return err
		}
	}
	return nil
}

// checkout is the person's working tree, within the whole repository.
func (v *Views) checkout() (code.Tree, error) {
	source, err := v.repo.Snapshot()
	if err != nil {
		return "", err
	}
	surround, err := v.repo.outsideSnapshot()
	if err != nil {
		return "", err
	}
	return v.within(surround, source)
}

var errChanged = errors.New("the file has changed")

// take makes a file of the machine, as long as it keeps its stamp, the working form of an entry.
func (v *Views) take(file string, stored git.Entry, from string, expected stamp.Stamp) error {
	if expected.Size() > largeFile {
		v.forms.large[file] = v.offerLarge(file, stored, from, expected)
		return nil
	}
	content, err := os.ReadFile(from)
	if err != nil || stamp.Of(from) != expected {
		return errors.Join(err, errChanged)
	}
	id, err := v.Blob(content)
	v.forms.small[file] = git.Entry{Mode: stored.Mode, ID: id}
	return err
}
