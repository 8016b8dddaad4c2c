package contributions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/conductor/conductor/contributions"
)

func ExampleParse() {
	file := contributions.Parse([]byte("**Collaborator:** quality\n\n## Positions\n- AGREE: the split\n- **OBJECT-1 [knowledge]:** US-3 has\n  no failure case\n"))
	for _, position := range file.Positions {
		fmt.Printf("%s %s %q\n", file.Agent, position.Stance, position.Class)
	}
	// Output:
	// quality AGREE ""
	// quality OBJECT "knowledge"
}

func ExampleFormat() {
	fmt.Printf("%s", contributions.Format("quality", "Test the edges.", contributions.Position{Stance: contributions.Object, Class: "knowledge", Text: "US-3 cannot fail"}))
	// Output:
	// **Collaborator:** quality
	//
	// ## Contribution
	// Test the edges.
	//
	// ## Positions
	// - OBJECT [knowledge]: US-3 cannot fail
}

// spellings maps what models write under Positions to the stances that it means.
var spellings = map[string]string{
	"- AGREE: a\n- OBJECT [knowledge]: b":                 "AGREE OBJECT",
	"AGREE: a\n\nOBJECT: b\n\nOBJECT (gap, not error): c": "AGREE OBJECT OBJECT",
	"- OBJECT: a\n  wrapped\n  - nested\n  - list":        "OBJECT",
	"**AGREE:** a\n**OBJECT-1 [judgment]:** b":            "AGREE OBJECT",
	"- DISAGREE (ambiguity): a\n- **P2 (OBJECTION)**: b":  "OBJECT OBJECT",
	"**OBJECTION** — a\n* **Object**: b\n1. OBJECT — c":   "OBJECT OBJECT OBJECT",
	"### 見解\n- OBJECT：失敗の場合がない":                           "OBJECT",
	"- OBJECT: None":                         "",
	"None":                                   "",
	"- OBJECT: None of the stories can fail": "OBJECT",
	"- RECOMMEND: a\n- RECOMMENDATION b":     "RECOMMEND RECOMMEND",
	"- AGREE: no remaining OBJECTs":          "AGREE",
	"| Stance | Why |\n|---|---|\n| OBJECT | a |\n| AGREE | b |":                           "OBJECT AGREE",
	"- No objection to US-1\n- I have no objections on 2.1.\n- OBJECT: no objection to it": "AGREE AGREE AGREE",
	"- No objection to US-1, US-2 is wrong\n- No objection to US-1 if it is tested":        "UNCLEAR UNCLEAR",
	"- No objection to US-1. US-2 is wrong.\n- No objection to a\n  but b is wrong":        "UNCLEAR UNCLEAR",
	"- I am uneasy about this": "UNCLEAR",
}

func stances(file string) string {
	var found []string
	for _, position := range contributions.Parse([]byte(file)).Positions {
		found = append(found, string(position.Stance))
	}
	return strings.Join(found, " ")
}

func TestSpellings(t *testing.T) {
	const head = "**Collaborator:** ann\n\n## Contribution\nOBJECT: prose is no position\n\n"
	for positions, want := range spellings {
		clean := head + "## Positions\n" + positions + "\n"
		for _, file := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "# Title\n\n" + clean} {
			if got := stances(file); got != want {
				t.Errorf("%q gives %q, not %q", file, got, want)
			}
			if err := contributions.Check(contributions.Tidy([]byte(file)), "ann"); err != nil {
				t.Errorf("%q: %v", file, err)
			}
		}
	}
	if got := stances(head + "**Positions:** No objections."); got != "" {
		t.Errorf("a line in place of the heading gives %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for positions := range spellings {
		f.Add("**Collaborator:** ann\n## Positions\n" + positions)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if before, after := stances(file), stances(string(contributions.AppendStance([]byte(file), "ann-1", "maintain", "why\n- OBJECT: no"))); strings.Count(after, "OBJECT") != strings.Count(before, "OBJECT") {
			t.Errorf("a stance turned %q into %q", before, after)
		}
	})
}

func TestPositionsKeepTheirWordsAndClass(t *testing.T) {
	for positions, want := range map[string]string{
		"- OBJECT-1: a":                         "OBJECT  a",
		"- OBJECT 2 (knowledge): a":             "OBJECT knowledge a",
		"- OBJECT to the split":                 "OBJECT  to the split",
		"- Object storage is cheap":             "UNCLEAR  Object storage is cheap",
		"- Object-oriented code is fine":        "UNCLEAR  Object-oriented code is fine",
		"- **OBJECT:** a":                       "OBJECT  a",
		"- **OBJECT:**a":                        "OBJECT  a",
		"- OBJECT: **a** is wrong":              "OBJECT  **a** is wrong",
		"- OBJECT:* a":                          "OBJECT  a",
		"| 1 | OBJECT | judgment | a |":         "OBJECT judgment a",
		"| OBJECT [knowledge] | judgment | a |": "OBJECT knowledge a",
		"### OBJECT: a\nmore\n\nand more":       "OBJECT  a\nmore\nand more",
		"- OBJECT: a\n```\n- AGREE: b\n```":     "OBJECT  a\n```\n- AGREE: b\n```",
		"- OBJECT: a\n## Notes\n- b":            "OBJECT  a",
		"### Notes\n- b":                        "UNCLEAR  b",
	} {
		var got []string
		for _, p := range contributions.Parse([]byte("**Collaborator:** ann\n## Positions\n" + positions + "\n")).Positions {
			got = append(got, fmt.Sprint(p.Stance, " ", p.Class, " ", p.Text))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q gives %q, not %q", positions, got, want)
		}
	}
}

func TestTidyLeavesATidyFileByteForByte(t *testing.T) {
	const file = "**Collaborator:** ann\r\n\r\n## Positions\r\n"
	if got := contributions.Tidy([]byte(file)); string(got) != file {
		t.Errorf("it gives %q", got)
	}
}
