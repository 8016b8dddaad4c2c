package prose

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// Anchor is the id that a name within a document has in a page, which may show several documents.
func Anchor(file, name string) string {
	return "d" + text.Digest(file)[:6] + "-" + strings.ToLower(name)
}

// adapt fits a rendered document into the page.
func (d Document) adapt(root *html.Node) {
	headings, lines, buttons := map[string]int{}, strings.Split(text.Visible(d.Text), "\n"), 0
	for _, n := range slices.Collect(root.Descendants()) {
		if id := attribute(n, "id"); id != "" {
			set(n, "id", Anchor(d.Path, id))
		}
		switch n.DataAtom {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			set(n, "id", Anchor(d.Path, nextSlug(textOf(n), headings)))
		case atom.A:
			d.adaptLink(n)
		case atom.Img: // It would be a request to wherever an agent chose.
			*n = html.Node{
				Type: html.TextNode, Data: fmt.Sprintf("[image: %s, at %s]", attribute(n, "alt"), attribute(n, "src")),
				Parent: n.Parent, PrevSibling: n.PrevSibling, NextSibling: n.NextSibling,
			}
		case atom.Pre, atom.Table: // The keyboard must be able to scroll it.
			set(n, "tabindex", "0")
		case atom.Input:
			set(n, "aria-label", "Done")
		case atom.Blockquote:
			adaptAlert(n)
		}
		if attribute(n, lineAttribute) != "" {
			addButton(n, lines, buttons == 0)
			buttons++
		}
	}
}

// lineSuffix matches a link to a line as a compiler would write it, or to several as GitHub does.
var lineSuffix = lazy.MustCompile(`^([^:#]+\.\w+)(?::|#L)(\d+)(?:[-:]L?\d+)?$`)

// adaptLink points a link between files at the page's own address for them. One that leads nowhere is left as words.
func (d Document) adaptLink(n *html.Node) {
	written := attribute(n, "href")
	target, err := url.Parse(lineSuffix().ReplaceAllString(written, "$1#L$2"))
	address := ""
	switch {
	case err != nil || written == "":
	case slices.Contains([]string{"http", "https", "mailto"}, target.Scheme):
		set(n, "rel", "noreferrer")
		return
	case target.Scheme != "" || target.Host != "":
	case target.Path == "":
		address = "#" + Anchor(d.Path, target.Fragment)
	case d.Address != nil:
		for _, file := range []string{path.Join(path.Dir(d.Path), target.Path), strings.TrimPrefix(path.Clean(target.Path), "/")} {
			if found := d.Address(file); found != "" && address == "" {
				address = found + "#" + Anchor(file, target.Fragment)
			}
		}
	}
	set(n, "href", address)
	if address == "" {
		n.Data = "span"
		n.DataAtom = atom.Span
		n.Attr = []html.Attribute{{Key: "class", Val: "unlinked"}, {Key: "title", Val: written}}
	}
}

// nextSlug names a heading as GitHub does.
func nextSlug(heading string, seen map[string]int) string {
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimSpace(heading))
	seen[slug]++
	if seen[slug] > 1 {
		return fmt.Sprint(slug, "-", seen[slug]-1)
	}
	return slug
}

func textOf(n *html.Node) string {
	var all strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			all.WriteString(inner.Data)
		}
	}
	return all.String()
}

func attribute(n *html.Node, key string) string {
	if at := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); at >= 0 {
		return n.Attr[at].Val
	}
	return ""
}

func set(n *html.Node, key, value string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }), html.Attribute{Key: key, Val: value})
}
