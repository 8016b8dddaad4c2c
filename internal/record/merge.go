package record

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
)

// Two clones that each start an intent add a row at the same place in intents.json. Git has Conductor merge that file by its rows.
const (
	// MergeDriverKey is the setting of a clone's that names the command.
	MergeDriverKey = "merge.conductor-intents.driver"
	// MergeArgument is the first argument that asks a program to call [MergeRegistryFiles] with the others, and exit.
	MergeArgument = "__merge-intents"

	attributesFile = layout.Root + "/.gitattributes"
	attributes     = "intents.json merge=conductor-intents\n"
)

// MergeDriver is the value for [MergeDriverKey]. If the program has since gone, git merges the file as text.
func MergeDriver(program string) string {
	quoted := "'" + strings.NewReplacer("'", `'\''`, "%", "%%").Replace(program) + "'"
	return quoted + " " + MergeArgument + " %O %A %B 2>/dev/null || git merge-file %A %O %B"
}

// MergeRegistryFiles merges two versions of intents.json that began as base, into the file of ours.
func MergeRegistryFiles(base, ours, theirs string) error {
	var versions [3]string
	for i, file := range []string{base, ours, theirs} {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		versions[i] = text.Decode(data)
	}
	merged, err := mergeRegistries(versions[0], versions[1], versions[2])
	if err != nil {
		return err
	}
	return os.WriteFile(ours, []byte(merged), 0o644)
}

func mergeRegistries(base, ours, theirs string) (_ string, err error) {
	var versions [3][]json.RawMessage
	for i, content := range []string{base, ours, theirs} {
		if versions[i], err = parseRegistry(content); err != nil {
			return "", err
		}
	}
	return formatRegistry(mergeRows(versions[0], versions[1], versions[2])), nil
}

// mergeRows takes each change of theirs to a row that ours has left alone.
func mergeRows(base, ours, theirs []json.RawMessage) (merged []json.RawMessage) {
	inBase, inOurs, inTheirs := byDirName(base), byDirName(ours), byDirName(theirs)
	for _, row := range ours {
		if name := dirNameOf(row); sameRow(row, inBase[name]) {
			row = inTheirs[name]
		}
		if row != nil {
			merged = append(merged, row)
		}
	}
	for _, row := range theirs {
		if name := dirNameOf(row); inOurs[name] == nil && !sameRow(row, inBase[name]) {
			merged = append(merged, row)
		}
	}
	return merged
}

func byDirName(rows []json.RawMessage) map[string]json.RawMessage {
	named := map[string]json.RawMessage{}
	for _, row := range rows {
		named[dirNameOf(row)] = row
	}
	return named
}

func sameRow(a, b json.RawMessage) bool {
	return b != nil && formatRegistry([]json.RawMessage{a}) == formatRegistry([]json.RawMessage{b})
}
