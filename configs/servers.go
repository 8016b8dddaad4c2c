package configs

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/conductor/conductor/internal/base/hosts"
)

// Server is an MCP server: a program that speaks on its standard streams, or a URL.
type Server struct {
	// Command is the program, with its arguments.
	Command []string
	// Env are its variables.
	Env map[string]string
	// URL is the address of a server that runs elsewhere.
	URL string
	// Headers are sent with each request to it.
	Headers map[string]string
	// SSE is set if the URL is one of server-sent events.
	SSE bool
}

// takeServers reads the servers that a file defines, and returns the file with only their names under each mcp key.
// They cannot go the way of other settings, which would put the names of their variables into lower case.
func (s *Settings) takeServers(source string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil || len(document.Content) == 0 {
		return source, err
	}
	lists := []*yaml.Node{valueOf(document.Content[0], "mcp")}
	for _, agent := range valueOf(document.Content[0], "agents").Content {
		lists = append(lists, valueOf(agent, "mcp"))
	}
	defined := map[string]Server{}
	for _, list := range lists {
		if err := takeDefinitions(list, defined); err != nil {
			return "", err
		}
	}
	if !slices.ContainsFunc(lists, func(list *yaml.Node) bool { return list.Kind == yaml.SequenceNode }) {
		return source, nil
	}
	if s.Servers == nil {
		s.Servers = map[string]Server{}
	}
	maps.Copy(s.Servers, defined)
	rewritten, err := yaml.Marshal(&document)
	return string(rewritten), err
}

// valueOf returns an empty node for a key that a mapping lacks.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// takeDefinitions turns a mapping of servers into the list of their names. A name with nothing under it is defined elsewhere.
func takeDefinitions(list *yaml.Node, defined map[string]Server) error {
	if list.Kind != yaml.MappingNode {
		return nil
	}
	var names []*yaml.Node
	for pair := range slices.Chunk(list.Content, 2) {
		name, definition := strings.ToLower(pair[0].Value), pair[1]
		names = append(names, pair[0])
		if definition.Kind != yaml.ScalarNode && len(definition.Content) == 0 && definition.Alias == nil || definition.Tag == "!!null" {
			continue
		}
		server, err := readServer(definition)
		if err != nil {
			return fmt.Errorf("mcp.%s %w", name, err)
		}
		if earlier, twice := defined[name]; twice && !reflect.DeepEqual(earlier, server) {
			return fmt.Errorf("line %d defines the MCP server %s a second time, and differently; give it another name", pair[0].Line, name)
		}
		defined[name] = server
	}
	list.Kind = yaml.SequenceNode
	list.Tag = ""
	list.Content = names
	return nil
}

func readServer(node *yaml.Node) (server Server, err error) {
	const example = "write {command: [npx, some-server], env: {KEY: value}}, or {url: https://…, headers: {Name: value}}"
	var fields map[string]yaml.Node
	if node.Decode(&fields) != nil {
		return server, fmt.Errorf("is no definition; %s", example)
	}
	var args []string
	for key, value := range fields {
		switch strings.ToLower(key) {
		case "command":
			server.Command, err = readNode(&value, readCommandLine)
		case "args":
			args, err = readNode(&value, readCommandLine)
		case "env":
			server.Env, err = readPairs(&value)
		case "headers":
			server.Headers, err = readPairs(&value)
		case "url":
			server.URL = value.Value
		case "type": // Of any other, the rest of the definition says the same.
			server.SSE = strings.EqualFold(value.Value, "sse")
		default:
			return server, fmt.Errorf("has the unknown key %q; %s", key, example)
		}
		if err != nil {
			return server, fmt.Errorf("has a wrong %s: it %w", key, err)
		}
	}
	_, isURL := hosts.OfURL(server.URL)
	if isProgram := len(server.Command) > 0; isProgram == (server.URL != "") || !isProgram && !isURL && !strings.Contains(server.URL, "${") {
		return server, fmt.Errorf("needs either command or url; %s", example)
	}
	server.Command = append(server.Command, args...)
	return server, nil
}

func readNode(node *yaml.Node, read func(written []string, oneText bool) ([]string, error)) ([]string, error) {
	if node.Kind == yaml.ScalarNode {
		return read([]string{node.Value}, true)
	}
	var items []string
	if node.Decode(&items) != nil {
		return nil, fmt.Errorf("is no list of plain texts in line %d; write one", node.Line)
	}
	return read(items, false)
}

// readPairs takes a mapping, or a list of NAME=value.
func readPairs(node *yaml.Node) (pairs map[string]string, err error) {
	if node.Decode(&pairs) == nil {
		return pairs, nil
	}
	assignments, err := readNode(node, readAssignments)
	pairs = map[string]string{}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		pairs[name] = value
	}
	return pairs, err
}
