// Package state reads and edits aidlc-state.md. It keeps every line that it does not own, byte for byte.
package state

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// Mark is a stage's checkbox.
type Mark byte

// The marks.
const (
	Pending    Mark = ' '
	InProgress Mark = '-'
	Awaiting   Mark = '?'
	Revising   Mark = 'R'
	Completed  Mark = 'x'
	Skipped    Mark = 'S'
)

var markNames = map[Mark]string{
	Pending: "pending", InProgress: "in-progress", Awaiting: "awaiting-approval",
	Revising: "revising", Completed: "completed", Skipped: "skipped",
}

func (m Mark) String() string { return markNames[m] }

// Active reports whether a stage has begun and not ended.
func (m Mark) Active() bool { return m == InProgress || m == Awaiting || m == Revising }

// Row is one stage of the plan.
type Row struct {
	Slug    string
	Phase   string
	Mark    Mark
	Execute bool
	line    int
}

// File is a parsed state file.
type File struct {
	lines   []string
	bom     string
	newline string
	body    int // The line after the request, which may hold anything.
	fields  map[string]int
	rows    []Row
	bySlug  map[string]int
}

var (
	rowLine   = regexp.MustCompile("^\\s*[-*+]\\s+\\[(.?)\\]\\s+[*`]*([\\w.-]*\\w)[*`]*(?:\\s*[—–:-]+\\s*[*`]*(?i:(EXECUTE|SKIP)))?")
	phaseLine = regexp.MustCompile(`(?i)^#{2,4}\s+\**(\w+)\s+phase`)
	conflict  = regexp.MustCompile(`(?m)^(<<<<<<<|>>>>>>>) `)
)

// Parse reads a state file. Its errors name the cause; the caller adds the path.
func Parse(data []byte) (*File, error) {
	content := text.Decode(data)
	f := &File{lines: strings.Split(content, "\n"), newline: "\n"}
	if strings.HasPrefix(string(data), "\ufeff") {
		f.bom = "\ufeff"
	}
	if strings.Count(string(data), "\r\n")*2 > len(f.lines) {
		f.newline = "\r\n"
	}
	err := f.index()
	// Only the request may quote a conflict.
	request := f.fields["project"]
	if conflict.MatchString(strings.Join(slices.Concat(f.lines[:min(request+1, f.body)], f.lines[f.body:]), "\n")) ||
		f.body > 0 && slices.ContainsFunc(f.lines[:f.body], isField("project type")) && conflict.MatchString(content) {
		return nil, errors.New("it holds merge-conflict markers; keep one side of each conflict")
	}
	if err != nil {
		return nil, err
	}
	switch version := f.Get("State Version"); {
	case version == "":
		return nil, errors.New("it has no State Version line, so it is damaged; restore it from git")
	case version == "7" || version == "8":
	case len(version) == 1 && version < "7":
		return nil, fmt.Errorf("its State Version %s is older than the 7 and 8 that Conductor reads; upgrade it with the AI-DLC release that wrote it", version)
	default:
		return nil, fmt.Errorf("its State Version %s is newer than the 7 and 8 that Conductor reads; upgrade Conductor", version)
	}
	if len(f.rows) == 0 || f.Get("Status") == "" {
		return nil, errors.New("its Stage Progress or Current Status section is missing, so it is damaged; restore it from git")
	}
	return f, nil
}

// splitField reads "- **Name**: value" and returns the name in lower case.
func splitField(line string) (name, value string, ok bool) {
	line = strings.TrimSpace(line)
	if len(line) < 2 || !strings.ContainsRune("-*+", rune(line[0])) {
		return "", "", false
	}
	name, value, ok = strings.Cut(line[1:], ":")
	if !ok || strings.ContainsRune(name, '[') {
		return "", "", false
	}
	if strings.Count(name, "**") == 1 {
		value = strings.TrimPrefix(value, "**")
	}
	return strings.ToLower(text.Squeeze(strings.ReplaceAll(name, "*", ""))), strings.TrimSpace(value), true
}

func isField(want string) func(string) bool {
	return func(line string) bool {
		name, _, _ := splitField(line)
		return name == want
	}
}

func sectionOf(line string) (string, bool) {
	title, ok := strings.CutPrefix(strings.TrimSpace(line), "## ")
	return strings.ToLower(strings.Trim(title, " *#")), ok
}

func (f *File) index() error {
	f.fields, f.bySlug, f.rows, f.body = map[string]int{}, map[string]int{}, nil, 0
	// The request can be a whole pasted document, even another state file. Ours resumes at the last Project Type.
	if request := slices.IndexFunc(f.lines, isField("project")); request >= 0 {
		f.fields["project"], f.body = request, request+1
		for i, line := range slices.Backward(f.lines[f.body:]) {
			if strings.Contains(line, "ype") || strings.Contains(line, "YPE") {
				if isField("project type")(line) {
					f.body += i
					break
				}
			}
		}
	}
	section, phase, inComment := "", "", false
	for i := f.body; i < len(f.lines); i++ {
		line := f.lines[i]
		if inComment || strings.HasPrefix(strings.TrimSpace(line), "<!--") {
			inComment = !strings.Contains(line, "-->")
		} else if name, _, ok := splitField(line); ok {
			if _, seen := f.fields[name]; !seen {
				f.fields[name] = i
			}
		} else if title, ok := sectionOf(line); ok {
			section = title
		} else if section != "stage progress" {
			continue
		} else if match := rowLine.FindStringSubmatch(line); match != nil {
			if err := f.addRow(match, phase, i); err != nil {
				return fmt.Errorf("line %d: %w", i+1, err)
			}
		} else if match := phaseLine.FindStringSubmatch(line); match != nil {
			phase = strings.ToLower(match[1])
		}
	}
	return nil
}

func (f *File) addRow(match []string, phase string, line int) error {
	slug, mark := strings.ToLower(match[2]), Pending
	if match[1] != "" {
		mark = Mark(strings.NewReplacer("X", "x", "r", "R", "s", "S").Replace(match[1])[0])
	}
	if markNames[mark] == "" {
		return fmt.Errorf("[%s] is no checkbox; use one of [ ] [-] [?] [R] [x] [S]", match[1])
	}
	if _, twice := f.bySlug[slug]; twice {
		return fmt.Errorf("stage %s has two rows; remove the wrong one", slug)
	}
	if phase == "" {
		return fmt.Errorf("stage %s stands under no \"### … PHASE\" heading; restore the heading", slug)
	}
	f.bySlug[slug] = len(f.rows)
	f.rows = append(f.rows, Row{Slug: slug, Phase: phase, Mark: mark, Execute: !strings.EqualFold(match[3], "SKIP"), line: line})
	return nil
}

// Bytes is the file as it is stored.
func (f *File) Bytes() []byte { return []byte(f.bom + strings.Join(f.lines, f.newline)) }

// Get returns a field's value, or "".
func (f *File) Get(name string) string {
	at, ok := f.fields[strings.ToLower(name)]
	if !ok {
		return ""
	}
	_, value, _ := splitField(f.lines[at])
	return value
}

// Request is the Project field, which can run over many lines.
func (f *File) Request() string {
	at, ok := f.fields["project"]
	if !ok {
		return ""
	}
	return strings.TrimSpace(f.Get("Project") + "\n" + strings.Join(f.lines[at+1:f.body], "\n"))
}

// Set changes a field that the file has, and leaves the line alone if the value is the same.
func (f *File) Set(name, value string) {
	if at, ok := f.fields[strings.ToLower(name)]; ok && f.Get(name) != value {
		f.lines[at] = fieldLine(name, value)
	}
}

// Field is a new value for a line of the file.
type Field struct {
	Name, Value string
	// After is set for an optional field, which stands after that one, and only while it has a value.
	After string
}

// SetField changes a field. It adds or removes one that is optional.
func (f *File) SetField(field Field) {
	at, exists := f.fields[strings.ToLower(field.Name)]
	switch wanted := field.Value != ""; {
	case field.After == "" || exists == wanted:
		f.Set(field.Name, field.Value)
		return
	case exists:
		f.lines = slices.Delete(f.lines, at, at+1)
	default:
		anchor, ok := f.fields[strings.ToLower(field.After)]
		if !ok {
			anchor = f.fields["status"]
		}
		f.lines = slices.Insert(f.lines, anchor+1, fieldLine(field.Name, field.Value))
	}
	_ = f.index() // The rows, which are all that it can object to, have not changed.
}

func fieldLine(name, value string) string {
	return strings.TrimSpace("- **" + name + "**: " + value)
}
