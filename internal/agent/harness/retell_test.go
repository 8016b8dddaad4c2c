package harness

import (
	"fmt"
	"slices"
	"testing"
)

func TestATranscriptIsRetoldInWordsAndCalls(t *testing.T) {
	const want = "[{said I will look.} {called %s}]"
	for call, transcript := range map[string]string{
		"Bash go test": `{"type":"system","subtype":"init","session_id":"a"}
{"type":"assistant","message":{"content":[{"type":"text","text":"I will look."},{"type":"tool_use","name":"Bash","input":{"command":"go test"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"ok"}]}}
{"type":"result","result":"I will look."}`,
		"ls": `{"type":"item.completed","item":{"type":"agent_message","text":"I will look."}}
{"type":"item.started","item":{"type":"command_execution","command":"ls"}}
{"type":"item.completed","item":{"type":"command_execution","command":"ls"}}`,
		"read_file a.go": `{"type":"message","role":"user","content":"the brief"}
{"type":"message","role":"assistant","content":"I will ","delta":true}
{"type":"message","role":"assistant","content":"look.","delta":true}
{"type":"tool_use","tool_name":"read_file","parameters":{"file_path":"/v/a.go"}}`,
		"grep TODO": `{"type":"text","part":{"text":"I will look."}}
{"type":"tool_use","part":{"tool":"grep","state":{"input":{"pattern":"TODO"}}}}`,
		"Edit a.go": `{"jsonrpc":"2.0","id":1,"result":{}}
{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"I will"}}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":" look."}}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"7","title":"Edit","content":[]}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","toolCallId":"7","rawInput":{"filePath":"/v/a.go"}}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","toolCallId":"7","rawInput":{"filePath":"/v/a.go"}}}}
that was cut","name":"off"}}}`,
	} {
		if got := fmt.Sprint(Retell(transcript)); got != fmt.Sprintf(want, call) {
			t.Errorf("%s: got %s", call, got)
		}
	}
}

func TestWhatIsNoEventIsKept(t *testing.T) {
	got := Retell("one\n{ two\n" + `{"type":"turn.failed","error":{"message":"no login"}}`)
	if want := []Happening{{Printed, "one\n{ two"}, {Failed, "no login"}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
