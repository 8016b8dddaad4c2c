package mockmodel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
)

// A dialect is one API. Its answers are streams, with one event to a line.
type dialect struct {
	route *regexp.Regexp
	// toolResult occurs in a request once for each tool call that has been answered.
	toolResult string
	// One of shells occurs in a request that lets the model call a shell.
	shells []string
	answer func(answer) string
}

// An answer is a tool call or, without one, the final text.
type answer struct {
	call                      *Call
	number, cached, reasoning int
}

const codexShell = "exec_command"

var dialects = []dialect{
	{regexp.MustCompile(`/messages$|:streamRawPredict$|/invoke-with-response-stream$`), `"type":"tool_result"`, []string{`"name":"Bash"`}, messages},
	{regexp.MustCompile(`/responses$`), `_call_output"`, []string{codexShell, `"name":"bash"`}, responses},
	{regexp.MustCompile(`/chat/completions$`), `"role":"tool"`, []string{`"name":"bash"`, `"name":"run_shell_command"`}, chat},
	{regexp.MustCompile(`:streamGenerateContent$`), `"functionResponse"`, []string{`"run_shell_command"`}, generate},
}

func quote(words string) string {
	quoted, _ := json.Marshal(words)
	return string(quoted)
}

func messages(a answer) string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if a.call != nil {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, a.number, a.call.Tool)
		delta = `{"type":"input_json_delta","partial_json":` + quote(a.call.Arguments) + `}`
		stop = "tool_use"
	}
	usage := fmt.Sprintf(`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d,"output_tokens_details":{"thinking_tokens":%d}}`,
		TokensIn-a.cached, a.cached, TokensOut, a.reasoning)
	message := `{"id":"msg_` + rand.Text() + `","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],` + usage + `}`
	return `{"type":"message_start","message":` + message + `}
{"type":"content_block_start","index":0,"content_block":` + block + `}
{"type":"content_block_delta","index":0,"delta":` + delta + `}
{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},` + usage + `}
{"type":"message_stop"}`
}

// responses gives Codex its calls as scripts, since its models have one tool, which runs JavaScript.
func responses(a answer) string {
	item := `{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Done.","annotations":[]}]}`
	switch {
	case a.call != nil && a.call.Tool == "bash":
		const call = `{"type":"function_call","id":"fc_%d","call_id":"call_%[1]d","status":"completed","name":"bash","arguments":%s}`
		item = fmt.Sprintf(call, a.number, quote(a.call.Arguments))
	case a.call != nil:
		const call = `{"type":"custom_tool_call","id":"ctc_%d","call_id":"call_%[1]d","status":"completed","name":"exec","input":%s}`
		item = fmt.Sprintf(call, a.number, quote("text(await tools."+a.call.Tool+"("+a.call.Arguments+"))"))
	}
	return fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_1","created_at":1,"model":"mock"}}
{"type":"response.output_item.added","output_index":0,"item":%s}
{"type":"response.output_item.done","output_index":0,"item":%[1]s}
{"type":"response.completed","response":{"id":"resp_1","status":"completed","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,`+
		`"input_tokens_details":{"cached_tokens":%d},"output_tokens_details":{"reasoning_tokens":%d}}}}`,
		item, TokensIn, TokensOut, TokensIn+TokensOut, a.cached, a.reasoning)
}

func chat(a answer) string {
	delta, stop := `"content":"Done."`, "stop"
	if a.call != nil {
		const calls = `"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%s}}]`
		delta = fmt.Sprintf(calls, a.number, a.call.Tool, quote(a.call.Arguments))
		stop = "tool_calls"
	}
	return fmt.Sprintf(`{"id":"chat_1","object":"chat.completion.chunk",`+
		`"choices":[{"index":0,"finish_reason":%q,"delta":{"role":"assistant",%s}}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d},"completion_tokens_details":{"reasoning_tokens":%d}}}
[DONE]`, stop, delta, TokensIn, TokensOut, TokensIn+TokensOut, a.cached, a.reasoning)
}

func generate(a answer) string {
	part := `{"text":"Done."}`
	if a.call != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, a.call.Tool, a.call.Arguments)
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":%d,"totalTokenCount":%d}}`,
		part, TokensIn, a.cached, TokensOut-a.reasoning, a.reasoning, TokensIn+TokensOut)
}
