package mcp

import (
	"cmp"
	"encoding/json"
)

// Entry is a server as .mcp.json writes it, and most CLIs with it.
type Entry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	// HTTPURL is Gemini's name for the URL.
	HTTPURL string            `json:"httpUrl,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// File is a settings file, as far as it holds servers in that form.
type File struct {
	Entries map[string]Entry `json:"mcpServers"`
}

// Servers returns those of the file.
func (f File) Servers() Servers {
	servers := Servers{}
	for name, e := range f.Entries {
		server := Server{Env: e.Env, URL: cmp.Or(e.HTTPURL, e.URL), Headers: e.Headers, SSE: e.Type == "sse"}
		if e.Command != "" {
			server.Command = append([]string{e.Command}, e.Args...)
		}
		servers[name] = server
	}
	return servers
}

// File returns the servers in the form of .mcp.json.
func (s Servers) File() File {
	f := File{Entries: map[string]Entry{}}
	for name, server := range s {
		switch {
		case len(server.Command) > 0:
			f.Entries[name] = Entry{Command: server.Command[0], Args: server.Command[1:], Env: server.Env}
		case server.Streams():
			f.Entries[name] = Entry{Type: "sse", URL: server.URL, Headers: server.Headers}
		default:
			f.Entries[name] = Entry{Type: "http", URL: server.URL, Headers: server.Headers}
		}
	}
	return f
}

// JSON is the content of the file.
func (f File) JSON() []byte {
	data, _ := json.Marshal(f) // It holds only text.
	return data
}
