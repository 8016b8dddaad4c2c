package hook

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReadInputNeedsNoEndOfFile(t *testing.T) {
	const message = `{"prompt": "go on"}`
	stdin, host := io.Pipe()
	defer host.Close()
	go func() { _, _ = io.WriteString(host, message) }()
	if got := string(ReadInput(stdin)); got != message {
		t.Fatalf("read %q", got)
	}
}

func TestReadInputGivesUpOnASilentHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, host := io.Pipe()
		defer host.Close()
		if got := ReadInput(stdin); got != nil {
			t.Fatalf("read %q", got)
		}
	})
}

func TestWrittenFile(t *testing.T) {
	for input, want := range map[string]string{
		`{"tool_response": "Created the a b.md file."}`:                              "a b.md true",
		`{"tool_response": "Appended the text to the a.md file."}`:                   "a.md false",
		`{"tool_response": "Replaced text in a.md (twice)"}`:                         "a.md false",
		`{"tool_input": {"file_path": "a.md"}, "tool_response": {"type": "create"}}`: "a.md true",
	} {
		if file, created := Parse([]byte(input)).Written(); fmt.Sprint(file, " ", created) != want {
			t.Errorf("%s gives %s, %t", input, file, created)
		}
	}
}

func FuzzInput(f *testing.F) {
	f.Add(`{"tool_input": {"file_path": 3}, "tool_response": "Created the a file.", "hooks": {"Stop": []}}`)
	f.Fuzz(func(t *testing.T, input string) {
		Parse([]byte(input)).Written()
		if once, err := mergeClaude(input); err == nil {
			if twice, _ := mergeClaude(string(once)); !bytes.Equal(once, twice) {
				t.Fatalf("installing twice differs:\n%s\n%s", once, twice)
			}
		}
	})
}
