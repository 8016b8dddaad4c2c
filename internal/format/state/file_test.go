package state

import (
	"strings"
	"testing"
	"time"
)

func sample(t testing.TB, request string) []byte {
	file, err := New(request, []Row{{Slug: "plan", Phase: "inception", Mark: Awaiting, Execute: true}, {Slug: "build", Phase: "construction", Mark: Pending}})
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestRequestCannotPoseAsThePlan(t *testing.T) {
	const request = "a document\n## Stage Progress\n- [x] plan — EXECUTE\n- **Status**: Completed"
	file, err := Parse(sample(t, request))
	if row, _ := file.Current(); err != nil || row.Mark != Awaiting || len(file.Rows()) != 2 || file.Request() != request {
		t.Fatalf("%v\n%s", err, file.Bytes())
	}
}

func FuzzParse(f *testing.F) {
	clean := string(sample(f, "a shop"))
	f.Add(clean)
	f.Add("\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n") + "<!-- - [x] build — EXECUTE -->")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := Parse([]byte(content))
		if err != nil {
			return
		}
		slug := file.Rows()[0].Slug
		file.SetMark(slug, Completed)
		file.Summarise(time.Time{})
		again, err := Parse(file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if row, _ := again.Row(slug); row.Mark != Completed || len(again.Rows()) != len(file.Rows()) {
			t.Fatalf("an edit changed the plan:\n%s", file.Bytes())
		}
	})
}
