package record

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
)

const ignored = `# Files of one machine. All else in this folder is meant to be committed.
.aidlc-*
/active-space
active-intent
`

var fillers = []string{"a", "an", "the", "to", "of", "for", "and", "in", "on", "that", "with", "please", "is", "it", "when"}

// Label makes a short name from words in any language, fit for a folder and for a git ref.
func Label(words string) string {
	var kept []string
	length := 0
	for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(text.Clip(words, 200))), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	}) {
		runes := []rune(word)
		if slices.Contains(fillers, word) {
			continue
		}
		length += len(runes)
		if len(kept) == 4 || len(kept) > 0 && length > 28 {
			break
		}
		kept = append(kept, string(runes[:min(len(runes), 24)]))
	}
	return cmp.Or(strings.Join(kept, "-"), "intent")
}

// Prepare makes a project's aidlc/ folder, with the rules that keep its local files out of git.
func Prepare(project string) error {
	if rules := filepath.Join(project, layout.Root, ".gitignore"); !stamp.Of(rules).Exists() {
		return putSynced(rules, 0, []byte(ignored))
	}
	return nil
}

// Create reserves a folder for a new intent, and returns its record with nothing in it. The first transaction must set its state.
func Create(project, space, label string) (*Record, error) {
	intent := NewIntent(project, space, "")
	if err := os.MkdirAll(intent.Abs(intent.Dir()), 0o755); err != nil {
		return nil, err
	}
	stem := time.Now().Format("060102-") + label
	for n := 1; ; n++ {
		intent.Name = strings.TrimSuffix(fmt.Sprintf("%s-%d", stem, n), "-1")
		if err := os.Mkdir(intent.Abs(intent.Dir()), 0o755); err == nil {
			return newRecord(intent)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// Register lists a new intent in intents.json, and makes it the active one.
func (tx *Tx) Register(uuid, scope string) {
	row, _ := json.Marshal(struct {
		UUID    string `json:"uuid"`
		Slug    string `json:"slug"`
		DirName string `json:"dirName"`
		Scope   string `json:"scope"`
		Status  string `json:"status"`
	}{uuid, tx.label(), tx.Name, scope, "in-flight"})
	tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage { return append(rows, row) })
	tx.Activate()
}

// Activate makes this the intent that commands mean when they name none.
func (tx *Tx) Activate() {
	tx.write(tx.SpaceDir()+"/intents/active-intent", tx.Name+"\n")
	if tx.Space != ActiveSpace(tx.Project) && !tx.Convened() {
		tx.write(activeSpace, tx.Space+"\n")
	}
}

// setRegistered changes one key of the intent's row in intents.json, and leaves the others as they are.
func (tx *Tx) setRegistered(key, value string) {
	pair := regexp.MustCompile(`"` + key + `"\s*:\s*"[^"]*"`)
	tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage {
		for i, row := range rows {
			var named struct{ DirName string }
			if json.Unmarshal(row, &named) == nil && named.DirName == tx.Name {
				rows[i] = pair.ReplaceAllLiteral(row, fmt.Appendf(nil, "%q:%q", key, value))
			}
		}
		return rows
	})
}

func (tx *Tx) editRegistry(edit func([]json.RawMessage) []json.RawMessage) {
	file := tx.SpaceDir() + "/intents/intents.json"
	content, _ := tx.Read(file)
	var rows []json.RawMessage
	// The file is only an index. One that cannot be read is left for its owner, and `doctor` names it.
	if json.Unmarshal([]byte(cmp.Or(content, "[]")), &rows) == nil {
		data, _ := json.MarshalIndent(edit(rows), "", "  ")
		tx.write(file, string(data)+"\n")
	}
}

// ownShard names this clone's shard, and makes the clone's id if there is none.
func (tx *Tx) ownShard() string {
	if tx.shard != "" {
		return tx.shard
	}
	const idFile = layout.Root + "/.aidlc-clone-id"
	host, _ := os.Hostname()
	id := readLine(tx.Abs(idFile))
	// People commit the id, so two clones can share it. Half of ours is a check on where it was made.
	made := func(seed string) string { return seed + text.Digest(seed, tx.Project)[:6] }
	if id == "" {
		id = made(text.Digest(rand.Text())[:6])
		tx.write(idFile, id+"\n")
	} else if len(id) != 12 || made(id[:6]) != id {
		id = text.Digest(id, tx.Project)[:12]
	}
	if _, exists := tx.Read(layout.Root + "/.gitignore"); !exists {
		tx.write(layout.Root+"/.gitignore", ignored)
	}
	tx.shard = Label(host) + "-" + id + ".md"
	return tx.shard
}
