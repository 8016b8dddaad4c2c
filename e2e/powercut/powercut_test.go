package powercut

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// outcomes lists what the file "new" may hold after a cut at the end of a log, in which @ stands for the folder.
func outcomes(t *testing.T, log string) string {
	dir := t.TempDir()
	d, err := New(dir)
	if err != nil {
		t.Fatal(err)
	}
	log = regexp.MustCompile(`"[^"]*"|<[^>]*>`).ReplaceAllStringFunc(strings.ReplaceAll(log, "@", dir), func(text string) string {
		return text[:1] + `\x` + strings.ReplaceAll(fmt.Sprintf("% x", text[1:len(text)-1]), " ", `\x`) + text[len(text)-1:]
	})
	if err := d.Follow(strings.NewReader(log), "said"); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for seed := range uint64(60) {
		after := t.TempDir()
		if err := d.Restore(Cut{Moment: d.Moments(), Loss: 0.5, Seed: seed}, after, bytes.Clone); err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(after + "/new")
		if err != nil {
			content = []byte("gone")
		}
		seen[string(content)] = true
	}
	return fmt.Sprintf("%q", slices.Sorted(maps.Keys(seen)))
}

func TestOnlyWhatIsSyncedIsSafe(t *testing.T) {
	const (
		written    = "1 openat(AT_FDCWD<@>, \"temp\", O_WRONLY|O_CREAT, 0644) = 3<@/temp>\n1 write(3<@/temp>, \"hi\", 2) = 2\n"
		syncFile   = "1 fsync(3<@/temp>) = 0\n"
		renamed    = "1 rename(\"temp\", \"new\") = 0\n"
		syncFolder = "1 fsync(4<@>) = 0\n"
	)
	for log, want := range map[string]string{
		written + renamed:                         `["" "\x00\x00" "gone" "hi"]`,
		written + syncFile + renamed:              `["gone" "hi"]`,
		written + renamed + syncFolder:            `["" "\x00\x00" "hi"]`,
		written + syncFile + renamed + syncFolder: `["hi"]`,
	} {
		if got := outcomes(t, log); got != want {
			t.Errorf("%s gives %s", log, got)
		}
	}
}
