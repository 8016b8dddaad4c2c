package hosts

import (
	"fmt"
	"testing"
)

func TestWhatAnItemAllows(t *testing.T) {
	for _, c := range []struct {
		item, url string
		allowed   bool
	}{
		{"example.com", "https://example.com/x", true},
		{"Example.COM.", "http://EXAMPLE.com.:8080", true},
		{"example.com", "https://www.example.com", false},
		{"example.com", "https://example.com.evil.test", false},
		{"*.example.com", "https://a.b.example.com", true},
		{"*.example.com", "https://example.com", false},
		{"*.example.com", "https://badexample.com", false},
		{"example.com:443", "https://example.com", true},
		{"https://example.com/", "http://example.com", false},
		{"::1", "http://[::1]:81", true},
		{"[::1]:80", "http://[::1]:81", false},
	} {
		list, err := ParseList([]string{c.item})
		h, _ := OfURL(c.url)
		if err != nil || list.Allows(h) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestWhatIsNoHost(t *testing.T) {
	for _, item := range []string{"", "*", "a.*.com", "example.com/packages", "10.0.0.0/8", "me@example.com", "a:99999", "a b", "a?b"} {
		if h, err := Parse(item); err == nil {
			t.Errorf("%q was read as %v", item, h)
		}
	}
}

func TestTwoListsAllowWhatBothDo(t *testing.T) {
	one, _ := ParseList([]string{"*.example.com", "only.test"})
	other, _ := ParseList([]string{"a.example.com:443", "else.test"})
	if got := fmt.Sprint(one.And(other)); got != "[a.example.com:443]" {
		t.Error(got)
	}
}

func TestLoopback(t *testing.T) {
	for name, want := range map[string]bool{"localhost": true, "127.0.0.2": true, "::1": true, "10.0.0.1": false, "local.test": false} {
		if (Host{Name: name}).Loopback() != want {
			t.Error(name)
		}
	}
}
