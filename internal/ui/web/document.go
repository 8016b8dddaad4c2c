package web

import (
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/ui/patch"
	"github.com/conductor/conductor/internal/ui/prose"
)

// maxOpen documents are shown in place. More become links.
const maxOpen = 12

type document struct {
	Path, Title, Address, Anchor string
	// HTML is that of Markdown, and Plain any other file. One that is only linked to has neither.
	HTML  template.HTML
	Plain *shownFile
}

// A linker knows where the page shows the files of an intent's record, and those of one version of its source.
type linker struct {
	intent *app.Intent
	source code.Tree
}

// recorded returns a file of the record, if that is one to show.
func (l linker) recorded(file string) (content string, exists bool) {
	_ = l.intent.Read(func(r *record.Record) error { // A record that cannot be read has no file.
		if hiddenOrAbove := strings.Contains(file, "/."); !hiddenOrAbove && strings.HasPrefix(file, r.SpaceDir()+"/") {
			content, exists = r.Read(file)
		}
		return nil
	})
	return content, exists
}

// addressOf returns where the page shows a file, or "".
func (l linker) addressOf(file string) string {
	if _, exists := l.recorded(file); exists {
		return l.addressInRecord(file)
	}
	if _, exists := l.intent.SourceFile(l.source, file); exists {
		return baseOf(l.intent.Intent) + "/source?" + url.Values{"path": {file}, "tree": {string(l.source)}}.Encode()
	}
	return ""
}

func (l linker) addressInRecord(file string) string {
	return baseOf(l.intent.Intent) + "/file?path=" + url.QueryEscape(file)
}

// titleOf names a file of the record, after its unit if it has one.
func titleOf(file string) string {
	above := path.Dir(path.Dir(file))
	if slices.Contains(state.Phases, path.Base(path.Dir(above))) {
		return path.Base(above) + " / " + path.Base(file)
	}
	return path.Base(file)
}

func (l linker) documents(files []string, takesComments bool) (shown []document) {
	for _, file := range files {
		content, exists := l.recorded(file)
		if !exists {
			continue
		}
		d := document{Path: file, Title: titleOf(file), Address: l.addressInRecord(file), Anchor: prose.Anchor(file, "")}
		switch {
		case len(files) > maxOpen:
		case path.Ext(file) == ".md":
			d.HTML = prose.Document{Path: file, Text: edits.WithoutReview(content), Address: l.addressOf, TakesComments: takesComments}.HTML()
		default:
			d.Plain = wholeFile(file, d.Title, content)
			d.Plain.TakesComments = takesComments
		}
		shown = append(shown, d)
	}
	return shown
}

func wholeFile(file, title, content string) *shownFile {
	return &shownFile{File: patch.Whole(file, content), ID: prose.Anchor(file, ""), Title: title, IsOpen: true, IsCurrent: true}
}

// latestSource returns the source as the last stage that saw any has left it.
func latestSource(r *record.Record) code.Tree {
	for _, row := range slices.Backward(r.State.Rows()) {
		if row.Mark == state.Pending {
			continue
		}
		if v, err := r.Visit(row.Slug); err == nil && v.Tip != "" {
			return v.Tip
		}
	}
	return ""
}

func fillFile(v *view, intent *app.Intent, request *http.Request) error {
	links, file := linker{intent: intent}, request.FormValue("path")
	err := intent.Read(func(r *record.Record) error {
		links.source = latestSource(r)
		return nil
	})
	v.Name, v.Title, v.Documents = "file", path.Base(file), links.documents([]string{file}, false)
	if err == nil && v.Documents == nil {
		return fmt.Errorf("the record has no such document: %w", fs.ErrNotExist)
	}
	return err
}

var treeID = lazy.MustCompile(`^[0-9a-f]{40,64}$`)

func fillSource(v *view, intent *app.Intent, request *http.Request) error {
	file, tree := request.FormValue("path"), treeID().FindString(request.FormValue("tree"))
	content, exists := intent.SourceFile(code.Tree(tree), file)
	if !exists {
		return fmt.Errorf("that version of the source has no such file, or is gone: %w", fs.ErrNotExist)
	}
	v.Name, v.Title, v.Documents = "file", path.Base(file), []document{{Plain: wholeFile(file, file, content)}}
	return nil
}
