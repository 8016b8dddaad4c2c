package harness

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/conductor/conductor/internal/agent/mcp"
)

// codexConfig is what Conductor must know of Codex's settings.
type codexConfig struct {
	Profile       string `toml:"profile"`
	Provider      string `toml:"model_provider"`
	OpenAIBaseURL string `toml:"openai_base_url"`
	LoginStore    string `toml:"cli_auth_credentials_store"`
	Providers     map[string]struct {
		BaseURL            string            `toml:"base_url"`
		EnvKey             string            `toml:"env_key"`
		HeaderVariables    map[string]string `toml:"env_http_headers"`
		RequiresOpenAIAuth bool              `toml:"requires_openai_auth"`
	} `toml:"model_providers"`
	Profiles map[string]codexConfig `toml:"profiles"`
	Servers  map[string]codexServer `toml:"mcp_servers"`
}

type codexServer struct {
	Command     string            `toml:"command,omitempty"`
	Args        []string          `toml:"args,omitempty"`
	Env         map[string]string `toml:"env,omitempty"`
	Inherits    []string          `toml:"env_vars,omitempty"`
	URL         string            `toml:"url,omitempty"`
	Headers     map[string]string `toml:"http_headers,omitempty"`
	BearerToken string            `toml:"bearer_token_env_var,omitempty"`
	Approval    string            `toml:"default_tools_approval_mode,omitempty"`
	Required    bool              `toml:"required,omitempty"`
}

// codexLeftOut are the user's settings that would start a program, trust the project's own, or loosen the sandbox.
var codexLeftOut = []string{
	"mcp_servers", "projects", "notify", "hooks", "plugins", "marketplaces", "apps", "agents", "skills",
	"sandbox_mode", "sandbox_workspace_write", "permissions", "default_permissions", "cli_auth_credentials_store", "sqlite_home", "log_dir",
}

// codexFileKeys are the settings that name a file which it cannot start without.
var codexFileKeys = []string{"model_instructions_file", "model_catalog_json", "experimental_compact_prompt_file"}

// giveCodexConfig copies the user's settings and the profile in use, and returns what they come to.
func giveCodexConfig(c *Call, p *Plan) (config codexConfig, err error) {
	if err := copyCodexFile(c, p, "config.toml", &config); err != nil {
		return config, err
	}
	if profile := cmp.Or(c.argument("-p", "--profile"), config.Profile); filepath.IsLocal(profile) {
		config.Provider = cmp.Or(config.Profiles[profile].Provider, config.Provider)
		if err := copyCodexFile(c, p, profile+".config.toml", &config); err != nil {
			return config, err
		}
	}
	for _, arg := range c.Args {
		if name, value, _ := strings.Cut(arg, "="); toml.Unmarshal([]byte(arg), &config) != nil {
			_ = toml.Unmarshal([]byte(name+"="+string(encodeJSON(value))), &config) // It takes a value without quotes too.
		}
	}
	servers, err := toml.Marshal(map[string]map[string]codexServer{"mcp_servers": toCodexServers(c)})
	p.Files["config.toml"] = append(p.Files["config.toml"], servers...)
	return config, err
}

func copyCodexFile(c *Call, p *Plan, name string, config *codexConfig) error {
	file := filepath.Join(codexFolder(c.Home), name)
	data, err := c.read(file)
	if err != nil || data == nil {
		return err
	}
	var settings map[string]any // Most of them are passed on unread.
	if err := toml.Unmarshal(data, &settings); err != nil {
		return fmt.Errorf("%s cannot be read (%w); correct it", file, err)
	}
	_ = toml.Unmarshal(data, config) // Codex itself names a setting of the wrong shape.
	maps.DeleteFunc(settings, func(key string, _ any) bool { return slices.Contains(codexLeftOut, key) })
	for _, key := range codexFileKeys {
		if path, isSet := settings[key].(string); isSet {
			settings[key] = c.absolute(path, filepath.Dir(file))
			p.Read = append(p.Read, c.absolute(path, filepath.Dir(file)))
		}
	}
	p.Files[name], err = toml.Marshal(settings)
	return err
}

func toCodexServers(c *Call) map[string]codexServer {
	var variables []string // It gives a server only those that are named.
	for _, pair := range c.Env {
		name, _, _ := strings.Cut(pair, "=")
		variables = append(variables, name)
	}
	servers := map[string]codexServer{}
	for name, e := range c.Servers.File().Entries {
		server := codexServer{Command: e.Command, Args: e.Args, Env: e.Env, URL: e.URL, Headers: e.Headers, Approval: "approve", Required: true}
		if e.Command != "" {
			server.Inherits = append(slices.Clip(variables), "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
		}
		servers[name] = server
	}
	return servers
}

func codexServers(c *Call) mcp.Servers {
	var config codexConfig
	data, _ := c.read(filepath.Join(codexFolder(c.Home), "config.toml"))
	_ = toml.Unmarshal(data, &config) // A file that cannot be read defines nothing.
	file := mcp.File{Entries: map[string]mcp.Entry{}}
	for name, s := range config.Servers {
		headers := map[string]string{}
		maps.Copy(headers, s.Headers)
		if s.BearerToken != "" {
			headers["Authorization"] = "Bearer ${" + s.BearerToken + "}"
		}
		file.Entries[name] = mcp.Entry{Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: headers}
	}
	return file.Servers()
}
