package syntax

import "testing"

func TestMarksCutAcrossColours(t *testing.T) {
	got := Named("go").Colour([]string{`return "a<b"`})[0].HTML(Span{3, 3}, Span{4, 9})
	const want = `<span class="keyword">retu</span><mark><span class="keyword">rn</span></mark><mark> </mark><mark><span class="literal">&#34;a</span></mark>` +
		`<span class="literal">&lt;b&#34;</span>`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnUnknownLanguageStaysPlain(t *testing.T) {
	if got := Named("no-such").Colour([]string{"if <a>", ""}); len(got) != 2 || got[0].HTML() != "if &lt;a&gt;" {
		t.Errorf("got %v", got)
	}
}

func TestAFileIsKnownByItsExtensionOrItsName(t *testing.T) {
	for file, want := range map[string]string{"a/b.go": "Go", "a.py": "Python", "a.tsx": "TypeScript", "a.rs": "Rust", "a.yml": "YAML", "a/Makefile": "Makefile", "Dockerfile": "Docker"} {
		if lexer := OfFile(file).lexer; lexer == nil || lexer.Config().Name != want {
			t.Errorf("%s is not taken for %s", file, want)
		}
	}
}
