package text

import "testing"

func TestTextHelpers(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Decode([]byte("\ufeffa\r\nb\rc")), "a\nb\nc"},
		{Decode([]byte("\xff\xfea\x00")), "a"},
		{Clip("ä  b\nc", 5), "ä b c"},
		{Clip("ä b cd", 5), "ä b …"},
		{Tail(" abc\n", 3), "abc"},
		{Tail("aäbc", 3), "…bc"},
		{Indent("a\r\nb\n", "> "), "> a\n> b"},
		{Visible("a\tb\r\n\x1b[2J\u202e"), "a\tb\n\\x1b[2J\\u202e"},
		{Nearest("PLANN", []string{"plan", "plans", "build"}), "plan"},
		{Nearest("build", []string{"build", "plan"}), "build"},
		{Count(1, "unit") + ", " + Count(0, "unit"), "1 unit, 0 units"},
		{List(nil) + "; " + List(SortedSet([]string{"b", "a", "b"})), "none; a, b"},
		{ShortName("aidlc-quality-agent"), "quality"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
