package refusal

import (
	"errors"
	"io/fs"
	"testing"
)

func TestEachKindIsItsOwnAndKeepsItsCause(t *testing.T) {
	refused, misused := New("no: %w", fs.ErrExist), Misuse("what: %w", fs.ErrExist)
	if !Is(refused) || Is(misused) || !IsMisuse(misused) || IsMisuse(refused) {
		t.Error("the kinds are mixed up")
	}
	if !errors.Is(refused, fs.ErrExist) || !errors.Is(misused, fs.ErrExist) {
		t.Error("the cause is hidden")
	}
}
