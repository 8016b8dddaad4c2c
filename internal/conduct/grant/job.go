package grant

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/viewsource"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/verdict"
)

// Job is a delegation, with all that its worker may ask for.
type Job struct {
	verdict.Sent
	// Failures counts the retries spent so far. Launched is true for an act that an earlier conductor sent.
	Failures int
	Launched bool
	// ChecksWork is true for a check of the whole source that is no baseline, since the source has work in it by now.
	ChecksWork bool

	lists []*list
	large []wire.File // Its own files that travel in lists.
	views *viewsource.Builder
}

// Use has one of the job's choices of harness take it.
func (j *Job) Use(choice configs.Choice) {
	j.Harness = choice.Harness
	j.Model = choice.Model
	j.Effort = choice.Effort
}

// Serve answers a worker that asks for part of this job's grant. It may be called from any goroutine.
func (j *Job) Serve(want wire.FetchRequest) ([]byte, error) {
	payload, err := j.serve(want)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", bus.ErrFinal, err)
	}
	return payload, nil
}

func (j *Job) serve(want wire.FetchRequest) ([]byte, error) {
	isWanted := func(large wire.LargeFile) bool { return large.File.Hash == want.Large }
	switch {
	case len(want.Hashes) > 0 || j.Commit == "":
		return j.serveFiles(want.Hashes)
	case want.OnlyBase && j.Base != "":
		return j.views.Pack(j.Base, nil, nil)
	case want.Large == "":
		return j.views.Pack(j.Commit, j.Refs, want.Has)
	case slices.ContainsFunc(j.Large, isWanted):
		return j.views.ReadLarge(want.Large, want.Offset)
	}
	return nil, errors.New("that source is not granted to this delegation")
}

func (j *Job) serveFiles(hashes []string) ([]byte, error) {
	found := map[string][]byte{}
	for _, hash := range hashes {
		at := slices.IndexFunc(j.lists, func(l *list) bool {
			_, holds := l.blobs[hash]
			return holds
		})
		if at < 0 {
			return nil, fmt.Errorf("%s is not granted to this delegation", hash)
		}
		found[hash] = []byte(j.lists[at].blobs[hash])
	}
	return json.Marshal(found)
}

// Sees lists the record's files that the job is granted beyond the approved work that everyone has.
func (j *Job) Sees() []string {
	var paths []string
	for _, file := range slices.Concat(j.large, j.Files) {
		paths = append(paths, file.Path)
	}
	return paths
}

// Granted lists all the files that the job gets beside its source.
func (j *Job) Granted() []string {
	paths := j.Sees()
	for _, l := range j.lists {
		paths = slices.AppendSeq(paths, maps.Keys(l.holds))
	}
	return text.SortedSet(paths)
}

func (j *Job) share(all ...*list) {
	for _, l := range all {
		if len(l.holds) > 0 {
			j.lists = append(j.lists, l)
			j.Shared = append(j.Shared, l.hash)
		}
	}
}

// largeText is the size from which a file is fetched by its hash, once for each worker, and not sent with each job.
const largeText = 64 << 10

func (j *Job) addText(file, content string) {
	if len(content) < largeText {
		j.Files = append(j.Files, wire.File{Path: file, Data: []byte(content)})
		return
	}
	listed := wire.File{Path: file, Hash: text.HashOf(content)}
	j.large = append(j.large, listed)
	j.share(newList([]hashedFile{{listed, content}}))
}

// addFiles grants those of the files that exist, and returns them.
func (j *Job) addFiles(folder layout.Folder, files []string) (granted []string) {
	for _, file := range files {
		if data, err := folder.Bytes(file); err == nil {
			j.Files = append(j.Files, wire.File{Path: file, Data: data})
			granted = append(granted, file)
		}
	}
	return granted
}
