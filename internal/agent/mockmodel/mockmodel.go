// Package mockmodel is a stand-in for a model, for tests of the real agent CLIs. It speaks the four APIs that they use.
//
// It keeps no state: a conversation gets one tool call for each of the model's commands and calls, and then a final text.
package mockmodel

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// What every answer counts.
const (
	TokensIn  = 100
	TokensOut = 20
)

// Model is an [http.Handler].
type Model struct {
	// Commands are for the shell, and come before the Calls.
	Commands []string
	Calls    []Call
	// Cached is the part of TokensIn that counts as cached, and Reasoning the part of TokensOut that counts as thought.
	Cached, Reasoning int
	// Fail, if it returns an HTTP status, makes that the answer.
	Fail func() int
	// Refuse, if it returns one, makes a refusal the answer to a conversation that has had so many tool calls.
	Refuse func(r *http.Request, calls int) *Refusal
	// Heard gets each request's body.
	Heard func(body string)
}

// Call asks for a tool, with arguments in JSON.
type Call struct{ Tool, Arguments string }

// Refusal is a provider's error.
type Refusal struct {
	Status        int
	Type, Message string
	Header        http.Header
	// Body, if set, stands in for the usual one.
	Body string
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	at := slices.IndexFunc(dialects, func(d dialect) bool { return d.route.MatchString(r.URL.Path) })
	if at < 0 || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	d, body := dialects[at], readBody(r)
	if m.Heard != nil {
		m.Heard(body)
	}
	done := strings.Count(body, d.toolResult)
	if refusal := m.refusal(r, done); refusal != nil {
		refusal.write(w)
		return
	}
	a := answer{number: done, cached: m.Cached, reasoning: m.Reasoning}
	if shell := slices.IndexFunc(d.shells, func(tool string) bool { return strings.Contains(body, tool) }); shell >= 0 {
		a.call = m.call(done, d.shells[shell])
	}
	switch events := d.answer(a); {
	case strings.Contains(r.URL.Path, "v1internal:"): // Gemini's API for a subscription.
		writeEvents(w, `{"response":`+events+`}`)
	case strings.HasSuffix(r.URL.Path, "-response-stream"):
		writeBedrockEvents(w, events)
	default:
		writeEvents(w, events)
	}
}

// call returns the one that is next, or nil. shell is how a request names the tool for commands.
func (m *Model) call(done int, shell string) *Call {
	switch {
	case done < len(m.Commands) && shell == codexShell:
		return &Call{shell, `{"cmd":` + quote(m.Commands[done]) + `}`}
	case done < len(m.Commands):
		return &Call{strings.Trim(strings.TrimPrefix(shell, `"name":`), `"`), `{"description":"work","command":` + quote(m.Commands[done]) + `}`}
	case done < len(m.Commands)+len(m.Calls):
		return &m.Calls[done-len(m.Commands)]
	}
	return nil
}

func readBody(r *http.Request) string {
	data, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Encoding") == "zstd" {
		decoder, _ := zstd.NewReader(nil)
		defer decoder.Close()
		data, _ = decoder.DecodeAll(data, nil)
	}
	return string(data)
}

func (m *Model) refusal(r *http.Request, done int) *Refusal {
	if m.Fail != nil {
		if status := m.Fail(); status != 0 {
			return &Refusal{Status: status}
		}
	}
	if m.Refuse != nil {
		return m.Refuse(r, done)
	}
	return nil
}

var errorTypes = map[int]string{http.StatusUnauthorized: "authentication_error", http.StatusTooManyRequests: "rate_limit_error"}

func (r *Refusal) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	kind, message := cmp.Or(r.Type, errorTypes[r.Status], "api_error"), cmp.Or(r.Message, fmt.Sprint("mock failure ", r.Status))
	usual := fmt.Sprintf(`{"type":"error","error":{"type":%q,"code":%d,"message":%s}}`, kind, r.Status, quote(message))
	_, _ = io.WriteString(w, cmp.Or(r.Body, usual))
}

func writeEvents(w http.ResponseWriter, events string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for line := range strings.Lines(events) {
		var event struct{ Type string }
		if json.Unmarshal([]byte(line), &event) == nil && event.Type != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", strings.TrimSpace(line))
	}
}

// writeBedrockEvents frames each event as AWS does: two lengths, their sum, the headers, the payload, and the sum of it all.
func writeBedrockEvents(w http.ResponseWriter, events string) {
	const headers = "\x0b:event-type\x07\x00\x05chunk" + "\x0d:message-type\x07\x00\x05event"
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(events) {
		payload := `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(line)) + `"}`
		frame := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
		frame = append(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)), headers+payload...)
		_, _ = w.Write(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
	}
}
