package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

func decide(e *engine.Engine, r *http.Request) error {
	general, comments := typed(r, "words"), lineComments(r)
	d := engine.Decision{
		Person: inPage, Gate: typed(r, "gate"), Shown: typed(r, "shown"), Words: general, Units: r.PostForm["unit"],
		Keep: slices.DeleteFunc(slices.Clone(r.PostForm["keep"]), func(id string) bool { return id == "" }),
	}
	for _, c := range comments {
		d.Words = strings.TrimSpace(d.Words + "\n\n" + c.String())
	}
	s, err := status.Read(e)
	if err != nil {
		return err
	}
	switch decision := typed(r, "decision"); {
	case d.Gate == "":
		return refusal.Misuse("the decision names no gate; reload the page")
	case s.Gate == nil || s.Gate.ID != d.Gate:
		return refusal.New("%s This decision was not recorded", whatBecameOf(e, d.Gate))
	case decision == gate.Reject && d.Words == "":
		return refusal.Misuse("write what should change, and then request the changes")
	case decision == gate.Reject:
		var onlyUnits bool
		d.Commented, onlyUnits = unitsOf(comments, s.Gate.Changes)
		if onlyUnits && general == "" && d.Units == nil {
			d.Units = d.Commented
		}
		return e.Reject(d)
	case decision == gate.Approve || decision == gate.AsIs:
		d.AsIs = decision == gate.AsIs
		return e.ApproveOnceChecked(d, awaitServer(r.Context(), e))
	}
	return refusal.Misuse("that is no decision; use one of the buttons")
}

// A lineComment comes as a field named "line:NUMBER:PATH", a tab, and the line's code. A removed line's number is negative.
type lineComment struct {
	path, code, words string
	line              int
}

func (c lineComment) String() string {
	if c.line < 0 {
		return fmt.Sprintf("At the removed line %d of %s, which read `%s`:\n%s", -c.line, c.path, text.Clip(c.code, 200), c.words)
	}
	return fmt.Sprintf("At %s:%d, which reads `%s`:\n%s", c.path, c.line, text.Clip(c.code, 200), c.words)
}

func lineComments(r *http.Request) (comments []lineComment) {
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		place, code, _ := strings.Cut(name, "\t")
		if parts := strings.SplitN(place, ":", 3); len(parts) == 3 && parts[0] == "line" && typed(r, name) != "" {
			line, _ := strconv.Atoi(parts[1])
			comments = append(comments, lineComment{path: parts[2], line: line, code: code, words: typed(r, name)})
		}
	}
	slices.SortStableFunc(comments, func(a, b lineComment) int { return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line) })
	return comments
}

// unitsOf names the units that have changed the files of some comments, and reports whether each of the files is some unit's.
func unitsOf(comments []lineComment, changes []gate.Change) (units []string, onlyUnits bool) {
	onlyUnits = true
	for _, c := range comments {
		before := len(units)
		for _, change := range changes {
			if change.Path == c.path && change.Unit != "" {
				units = append(units, change.Unit)
			}
		}
		onlyUnits = onlyUnits && len(units) > before
	}
	return text.SortedSet(units), onlyUnits
}

// awaitServer returns a function that gives the server's conductor a moment for a gate's check, and fails if none takes the intent.
func awaitServer(ctx context.Context, e *engine.Engine) func() error {
	const moment, patience = 100 * time.Millisecond, 5 * time.Second
	lastDriven := time.Now()
	return func() error {
		if e.Driven() {
			lastDriven = time.Now()
		} else if time.Since(lastDriven) > patience {
			return refusal.New("%w, and no conductor is at work on this intent; resume it, and approve again", gate.ErrUnchecked)
		}
		select {
		case <-time.After(moment):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// answer takes the fields choice:ID and words:ID of any number of questions, or choice and words of the one that question names.
func answer(e *engine.Engine, r *http.Request) error {
	answers := map[string]string{}
	for _, id := range r.PostForm["question"] {
		reply := strings.Join(slices.Concat(r.PostForm["choice:"+id], r.PostForm["choice"]), ", ")
		if words := cmp.Or(typed(r, "words:"+id), typed(r, "words")); words != "" {
			reply = cmp.Or(reply, "X") + ". " + words // X is the option for the person's own words.
		}
		if reply != "" {
			answers[id] = reply
		}
	}
	stage := cmp.Or(typed(r, "stage"), "none") // The engine would take "" for whichever stage is current.
	if typed(r, "assumed") != "" {
		return e.Assume(inPage, stage, answers)
	}
	if len(answers) == 0 {
		return refusal.Misuse("choose an option, or write an answer")
	}
	return e.Answer(inPage, stage, answers)
}

// outcome tells a browser that holds unsent words what has become of the gate or the question that they were for.
func (p *Page) outcome(w http.ResponseWriter, r *http.Request) {
	intent, err := p.intentOf(r)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	e, err := p.reader(intent)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, whatBecameOf(e, r.FormValue("of")))
}

// whatBecameOf tells of a gate by its id, or of a question as "STAGE/ID".
func whatBecameOf(e *engine.Engine, id string) string {
	all, _ := entries(e) // The last sentence is true without them.
	for _, entry := range slices.Backward(all) {
		d, isDecision := decisionOf(entry)
		switch {
		case !isDecision:
		case entry.Get(audit.GateField) == id:
			return fmt.Sprintf("That gate was closed: %s.", d)
		case entry.Event == audit.QuestionAnswered && entry.Get(audit.StageField)+"/"+entry.Get(audit.QuestionField) == id:
			return fmt.Sprintf("That question was %s.", d)
		}
	}
	return "That is no longer open, since the work has changed."
}
