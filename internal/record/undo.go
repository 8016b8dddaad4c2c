package record

import (
	"cmp"
	"os"
	"strconv"
	"time"
)

// undoFile exists from the start of an undo until the person has been told of its end.
// It holds the ledger's TreesKept as the undo leaves it, by which an undo that never began, or that later landings have followed, is known.
const undoFile = "undoing"

// BeginUndo notes that the open transaction takes a landing back.
func (r *Record) BeginUndo() error {
	return os.WriteFile(r.Local(undoFile), []byte(strconv.Itoa(r.Ledger.TreesKept+1)), 0o600)
}

// EndUndo notes that the person knows of the undo, so that the next one takes another landing.
func (i Intent) EndUndo() error { return os.RemoveAll(i.Local(undoFile)) }

// UndoUnreported reports whether the intent's last change to the working tree is an undo whose command did not come to its end.
func (r *Record) UndoUnreported() bool {
	return readLine(r.Local(undoFile)) == strconv.Itoa(r.Ledger.TreesKept)
}

// LastToLand returns the intent that `undo-landing` is for: that of the latest landing in this working tree, or of a later undo that was interrupted.
func LastToLand(project string) (last Intent, found bool) {
	var lastAt int64
	var lastTouched time.Time
	for _, intent := range List(project) {
		at, touched, changed := intent.lastLanding()
		// The audit counts whole seconds.
		if changed && cmp.Or(cmp.Compare(at, lastAt), touched.Compare(lastTouched)) > 0 {
			last = intent
			found = true
			lastAt = at
			lastTouched = touched
		}
	}
	return last, found
}

// lastLanding returns the time of an intent's latest landing or interrupted undo, by the audit and by a file.
func (i Intent) lastLanding() (at int64, touched time.Time, found bool) {
	r, err := Open(i)
	if err != nil {
		return 0, touched, false
	}
	defer r.Close()
	_, halfway := i.HalfLanded()
	if info, err := os.Stat(i.Local(undoFile)); err == nil && (halfway || r.UndoUnreported()) {
		return info.ModTime().UnixNano(), info.ModTime(), true
	}
	landings := r.Ledger.Landings
	info, err := os.Stat(i.Local(landedFile))
	if err != nil || len(landings) == 0 {
		return 0, touched, false // It has landed in another working tree, if at all.
	}
	return landings[len(landings)-1].At, info.ModTime(), true
}
