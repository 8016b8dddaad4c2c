package record

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

const (
	journalFile = "journal"
	headFile    = "head"
)

// Code carries out the parts of a transaction that concern git. Both methods can be repeated.
type Code interface {
	SetRefs(commits map[string]string) error
	Land(change code.Change, repository string) error
}

// A journal is a whole transaction, made durable before any of it is done, so that a crash can only delay it.
type journal struct {
	Facts   []write
	Shard   string
	Offset  int64
	Entries string
	Head    string
	Files   []write
	Refs    map[string]string
	Landing *code.Change
	// LandsIn are the folders of the repositories that it changes.
	LandsIn []string `json:",omitempty"`
}

type write struct {
	Path string
	// Before is the hash of what the file held, or empty if there was none.
	Before string
	Data   []byte
	// Base is what a file that intents share held.
	Base []byte `json:",omitempty"`
}

// MakeLocal makes the folder of the files that stay out of git.
func (i Intent) MakeLocal() error {
	if info, err := os.Stat(i.Local(".gitignore")); err == nil && info.Size() > 0 {
		return nil
	}
	return putSynced(i.Local(".gitignore"), []byte("*\n"))
}

func (r *Record) writeJournal(j journal) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	line := slices.Concat([]byte(text.Hash(data)), data, []byte("\n"))
	err = r.MakeLocal()
	if err == nil {
		err = overwrite(r.Local(journalFile), line, true)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was recorded, so mend this and run the command again", err)
	}
	return nil
}

// readJournal returns the transaction that was cut short. The file's first line holds it after its hash, so one that is
// torn never began; an empty line means that it is done.
func (i Intent) readJournal() (j journal, found bool) {
	f, err := os.Open(i.Local(journalFile))
	if err != nil {
		return j, false
	}
	defer f.Close()
	line, _ := bufio.NewReader(f).ReadBytes('\n')
	const hashLength = 2 * sha256.Size
	if len(line) <= hashLength {
		return j, false
	}
	hash, data := string(line[:hashLength]), line[hashLength:len(line)-1]
	if hash != text.Hash(data) {
		return j, false
	}
	err = json.Unmarshal(data, &j)
	return j, err == nil
}

func (r *Record) hashOnDisk(file string) string {
	data, err := os.ReadFile(r.Abs(file))
	if err != nil {
		return ""
	}
	return text.Hash(data)
}

func hashOf(data []byte) string {
	if data == nil {
		return ""
	}
	return text.Hash(data)
}
