package mockmodel

import (
	"encoding/json"
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
)

var dialects = []dialect{
	{
		route:      "/messages",
		toolResult: `"type":"tool_result"`,
		shellTool:  `"name":"Bash"`,
		shellCall: func(n int, command string) string {
			block := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"Bash","input":{}}`, n)
			delta := `{"type":"input_json_delta","partial_json":` + quote(arguments("command", command)) + `}`
			return messages(block, delta, "tool_use")
		},
		finalText: messages(`{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"),
	},
	{
		route:      "/responses",
		toolResult: `_call_output"`,
		shellTool:  `exec_command`,
		shellCall: func(n int, command string) string {
			const item = `{"type":"custom_tool_call","id":"ctc_%d","call_id":"call_%[1]d","status":"completed","name":"exec","input":%s}`
			script := "text(await tools.exec_command(" + arguments("cmd", command) + "))"
			return responses(fmt.Sprintf(item, n, quote(script)))
		},
		finalText: responses(`{"type":"message","id":"msg_1","role":"assistant","status":"completed",` +
			`"content":[{"type":"output_text","text":"Done.","annotations":[]}]}`),
	},
	{
		route:      "/chat/completions",
		toolResult: `"role":"tool"`,
		shellTool:  `"name":"bash"`,
		shellCall: func(n int, command string) string {
			const delta = `"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":"bash","arguments":%s}}]`
			return chat(fmt.Sprintf(delta, n, quote(arguments("command", command))), "tool_calls")
		},
		finalText: chat(`"content":"Done."`, "stop"),
	},
	{
		route:      ":streamGenerateContent",
		toolResult: `"functionResponse"`,
		shellTool:  `"run_shell_command"`,
		shellCall: func(_ int, command string) string {
			return generate(`{"functionCall":{"name":"run_shell_command","args":` + arguments("command", command) + `}}`)
		},
		finalText: generate(`{"text":"Done."}`),
	},
}

func quote(words string) string {
	quoted, _ := json.Marshal(words)
	return string(quoted)
}

func arguments(name, command string) string { return "{" + quote(name) + ":" + quote(command) + "}" }

func messages(block, delta, stop string) string {
	usage := fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":%d}`, TokensIn, TokensOut)
	message := `{"id":"msg_` + text.Digest(block) + `","type":"message","role":"assistant",` +
		`"model":"claude-sonnet-4-5","content":[],` + usage + `}`
	return `{"type":"message_start","message":` + message + `}
{"type":"content_block_start","index":0,"content_block":` + block + `}
{"type":"content_block_delta","index":0,"delta":` + delta + `}
{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},` + usage + `}
{"type":"message_stop"}`
}

func responses(item string) string {
	return fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_1"}}
{"type":"response.output_item.done","output_index":0,"item":%s}
{"type":"response.completed","response":{"id":"resp_1","status":"completed",`+
		`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}}`,
		item, TokensIn, TokensOut, TokensIn+TokensOut)
}

func chat(delta, stop string) string {
	return fmt.Sprintf(`{"id":"chat_1","object":"chat.completion.chunk",`+
		`"choices":[{"index":0,"finish_reason":%q,"delta":{"role":"assistant",%s}}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d}}
[DONE]`, stop, delta, TokensIn, TokensOut)
}

func generate(part string) string {
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		part, TokensIn, TokensOut, TokensIn+TokensOut)
}
