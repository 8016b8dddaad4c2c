package record

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
)

func TestAnIntentThatIsReopenedIsNoLongerOver(t *testing.T) {
	intent := NewIntent(t.TempDir(), layout.DefaultSpace, "shop")
	write := func(name, content string) {
		file := intent.Abs(intent.Dir() + "/" + name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	plan, err := state.New("shop", []state.Row{{Slug: "build", Phase: "construction", Mark: state.Completed, Execute: true}})
	if err != nil {
		t.Fatal(err)
	}
	plan.Set("Status", "Completed")
	for _, step := range []struct {
		file, content string
		isOver        bool
	}{
		{StateFile, string(plan.Bytes()), true},
		{pull.ShippingFile, pull.Shipping{Due: true}.String(), false},
		{pull.ShippingFile, pull.Shipping{}.String(), true},
		{StateFile, "It cannot be read.", false},
	} {
		write(step.file, step.content)
		for range 2 { // The second time goes by what the first has noted.
			if open, over := Sift(intent.Project); len(open)+len(over) != 1 || (over != nil) != step.isOver {
				t.Fatalf("after %q: open %v, over %v", step.content, open, over)
			}
		}
	}
}
