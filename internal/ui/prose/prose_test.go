package prose

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func render(markdown string) string {
	d := Document{Path: "r/a/plan.md", Text: markdown, Address: func(file string) string {
		return map[string]string{"r/b/needs.md": "/needs"}[file]
	}}
	return strings.NewReplacer(Anchor(d.Path, ""), "own-", Anchor("r/b/needs.md", ""), "needs-").Replace(string(d.HTML()))
}

func TestMarkdownAsOnGitHub(t *testing.T) {
	for markdown, want := range map[string]string{
		"[a](../b/needs.md#Scope) [b](r/b/needs.md)":         `<a href="/needs#needs-scope">a</a> <a href="/needs#needs-">b</a>`,
		"[gone](other.md)":                                   `<span class="unlinked" title="other.md">gone</span>`,
		"# 概要 (v2)\n# 概要 (v2)\n[up](#概要-v2-1)":               `<h1 id="own-概要-v2-1">概要 (v2)</h1>` + "\n" + `<p><a href="#own-概要-v2-1">`,
		"a[^1]\n\n[^1]: b":                                   `<li id="own-fn:1">`,
		"b[^1]\n\n[^1]: b":                                   `href="#own-fn:1"`,
		"| a |\n|---|\n| 1<br>2 |":                           "<td>1<br/>2</td>",
		"<details><summary>S</summary>\n\n*a*\n\n</details>": "<details><summary>S</summary>\n<p><em>a</em></p>\n</details>",
		"これは**「重要」**です。**必須(注)**の":                           "これは<strong>「重要」</strong>です。<strong>必須(注)</strong>の",
		"s3:*とec2:*、*.goと*.md":                               "s3:*とec2:*、*.goと*.md",
		"s3:Get*,ec2:* 2*3*4 src/**とlib/** **/*.go":          "s3:Get*,ec2:* 2*3*4 src/**とlib/** **/*.go",
		"COUNT(*), SUM(*), a[*].b[*], 「*」と「*」, '*', '*'":     "COUNT(*), SUM(*), a[*].b[*], 「*」と「*」, &#39;*&#39;, &#39;*&#39;",
		"**/api/users** is":                                  "<strong>/api/users</strong> is",
		"これは*重要*です (*a*)":                                    "これは<em>重要</em>です (<em>a</em>)",
		"2 * 3 * 4, **a**, *b*":                              "2 * 3 * 4, <strong>a</strong>, <em>b</em>",
		"<!-- a\n<b> -->":                                    "Hidden comment</summary>&lt;!-- a\n&lt;b&gt; --&gt;</details>",
		"List<T> <!-- c -->":                                 "List&lt;T&gt; &lt;!-- c --&gt;",
		"```Mermaid\na<-->b\n```":                            `class="mermaid" tabindex="0"><code>a&lt;--&gt;b`,
		"```go\nreturn \"<b>\"\n```":                         `<span class="keyword">return</span> <span class="literal">&#34;&lt;b&gt;&#34;</span>`,
		"| a |\n|--:|\n| 1 |":                                `<td align="right">1</td>`,
		"---\ntitle: Plan\n---\ntext":                        `<span class="keyword">title</span>: <span class="literal">Plan</span>`,
		"---\nJust words\n---":                               "<hr/>",
		"> [!WARNING]\n> It burns.":                          `class="alert alert-warning">` + "\n<strong>Warning</strong><p>It burns.</p>",
		"[a](r/b/needs.md:7) [b](r/b/needs.md#L7-L9)":        `<a href="/needs#needs-l7">a</a> <a href="/needs#needs-l7">b</a>`,
		"![cat](https://example.com/c.png)":                  "[image: cat, at https://example.com/c.png]",
	} {
		if got := render(markdown); !strings.Contains(got, want) {
			t.Errorf("%q gives %s", markdown, got)
		}
	}
}

func TestNothingRunsOrReachesOut(t *testing.T) {
	got := render("</details></p><script>a</script>\n\n<b onclick=a>b</b> <img src=x> [c](javascript:a) [d](//example.com) <javascript:a> <details>")
	for _, unwanted := range []string{"<script", "<b ", "<img", "href"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("%s is in %s", unwanted, got)
		}
	}
	if strings.Count(got, "<details>") != strings.Count(got, "</details>") {
		t.Errorf("it is not balanced: %s", got)
	}
	if got := render(strings.Repeat("<b>", 5000)); !strings.HasPrefix(got, "<pre") {
		t.Errorf("deep nesting gives %.80s", got)
	}
}

func TestEachBlockTakesACommentAtItsOwnLine(t *testing.T) {
	const markdown = "---\nid: 7\n---\n# Title\n\nOne\ntwo.\n\n- tight\n  - inner\n\n| a |\n|---|\n| row |\n\n```sh\nrun \"it\"\n```\n> quoted\n"
	page := string(Document{Path: "a.md", Text: markdown, TakesComments: true}.HTML())
	var got []string
	for _, button := range regexp.MustCompile(`value="(\d+)" data-code="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		got = append(got, button[1]+" "+html.UnescapeString(button[2]))
	}
	if want := []string{"2 id: 7", "4 # Title", "6 One", "9 - tight", "10 - inner", "14 | row |", `17 run "it"`, "19 > quoted"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if strings.Contains(render(markdown), "<button") {
		t.Error("a document that is only read has buttons")
	}
}
