// Package mockmodel is a stand-in for a model, for tests of the real agent CLIs. It speaks the four APIs that they use.
//
// It keeps no state: a conversation gets one shell call for each of the model's commands, and then a final text.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// What every answer counts.
const (
	TokensIn  = 100
	TokensOut = 20
)

// Model is an [http.Handler].
type Model struct {
	Commands []string
	// Fail, if it returns an HTTP status, makes that the answer.
	Fail func() int
	// Heard gets each request's body.
	Heard func(body string)
}

// A dialect is one API. Its answers are streams, with one event to a line.
type dialect struct {
	route string
	// toolResult occurs in a request once for each tool call that has been answered.
	toolResult string
	// shellTool occurs in a request that lets the model call a shell.
	shellTool string
	shellCall func(n int, command string) string
	finalText string
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	at := slices.IndexFunc(dialects, func(d dialect) bool { return strings.HasSuffix(r.URL.Path, d.route) })
	if at < 0 || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	d, body := dialects[at], string(data)
	if m.Heard != nil {
		m.Heard(body)
	}
	if m.Fail != nil {
		if status := m.Fail(); status != 0 {
			writeError(w, status)
			return
		}
	}
	done := strings.Count(body, d.toolResult)
	if done < len(m.Commands) && strings.Contains(body, d.shellTool) {
		writeEvents(w, d.shellCall(done, m.Commands[done]))
	} else {
		writeEvents(w, d.finalText)
	}
}

func writeError(w http.ResponseWriter, status int) {
	kind := "api_error"
	switch status {
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"code":%d,"message":"mock failure %[2]d"}}`, kind, status)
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
