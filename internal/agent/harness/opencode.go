package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/agent/login"
	"github.com/conductor/conductor/internal/base/text"
)

var opencode = &CLI{
	Name: "opencode", Program: "opencode",
	Marks:          []string{"OPENCODE"},
	Install:        "install it with `npm install -g opencode-ai`",
	Login:          "run `opencode auth login`, or set your provider's key",
	Keys:           []string{"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
	ReportsDollars: true,
	Folder:         opencodeFolder,
	Instructions:   []string{"AGENTS.md"},
	Servers:        opencodeServers,
	Prepare:        prepareOpencode,
	Read:           readOpencode,
	ReadLog:        readOpencodeLog,
	Resume:         func(id string) []string { return []string{"--session", id} },
	Sessions:       []string{"sessions.db*"},
}

func opencodeFolder(home string) string { return filepath.Join(configHome(home), "opencode") }

var errNoOpencodeModel = errors.New("opencode has no model set, and would send the source to a free one of its maker's; " +
	"set harnesses.opencode.model to provider/model in conductor.yaml, or pick a model in opencode")

func prepareOpencode(c *Call) (*Plan, error) {
	p := newPlan("run", "--format", "json", "--auto", "--pure", "--title", "conductor", "--dir", c.Dir, "--print-logs", "--log-level", "WARN")
	settings, err := readOpencodeSettings(c)
	if err != nil {
		return p, err
	}
	if reference := opencodeFileReference.Find(slices.Concat(settings["model"], settings["provider"])); reference != nil {
		return p, fmt.Errorf("the project's opencode settings have %s, and no file is read for a project, since agents can change it; "+
			"write {env:NAME} there, or trust them by setting OPENCODE_CONFIG to their full path in harnesses.opencode.env", reference)
	}
	var config opencodeConfig
	_ = json.Unmarshal(encodeJSON(settings), &config) // It names a setting of the wrong shape itself.
	given := c.argument("-m", "--model")
	model := cmp.Or(given, c.Model, config.Agent[cmp.Or(c.argument("--agent"), config.DefaultAgent, "build")].Model, config.Model, pickedInOpencode(c))
	if model == "" {
		return p, errNoOpencodeModel
	}
	if given == "" && !strings.Contains(model, "{env:") {
		p.flag("--model", model)
	}
	p.flag("--variant", c.Effort)
	p.Args = append(p.Args, c.Args...)
	furnishOpencode(c, p, settings)
	provider, _, _ := strings.Cut(model, "/")
	return p, payOpencode(c, p, provider, config.Provider[provider].Options)
}

// pickedInOpencode is the model that the user has last chosen in its own interface.
func pickedInOpencode(c *Call) string {
	var state struct {
		Recent []struct{ ProviderID, ModelID string }
	}
	if c.readJSON(filepath.Join(stateHome(c.Home), "opencode", "model.json"), &state) != nil || len(state.Recent) == 0 {
		return ""
	}
	return state.Recent[0].ProviderID + "/" + state.Recent[0].ModelID
}

// opencodeProviders are the hosts of its better-known providers. Any other needs a baseURL, or a place in sandbox.network.
var opencodeProviders = map[string][]string{
	"anthropic": {"api.anthropic.com"}, "openai": {"api.openai.com", "chatgpt.com", "auth.openai.com"},
	"google": {"generativelanguage.googleapis.com"}, "openrouter": {"openrouter.ai"}, "opencode": {"opencode.ai"},
	"github-copilot": {"api.githubcopilot.com"},
}

func payOpencode(c *Call, p *Plan, provider string, options opencodeOptions) error {
	p.Logins = []login.File{{
		Path: filepath.Join(dataHome(c.Home), "opencode", "auth.json"), Link: "data/opencode/auth.json", Parse: opencodeTokens, Spends: provider,
	}}
	p.Hosts = append(hostsOf([]string{options.BaseURL}), hostsOf(nil, opencodeProviders[provider]...)...)
	if options.APIKey != "" {
		p.Payer = "the key in its settings"
	}
	switch provider {
	case "amazon-bedrock":
		own := map[string]string{"AWS_PROFILE": options.Profile, "AWS_REGION": options.Region}
		return p.useBedrock(c, func(name string) string { return cmp.Or(own[name], c.getenv(name)) }, options.BaseURL)
	case "google-vertex", "google-vertex-anthropic":
		return p.useVertex(c, c.getenv, cmp.Or(c.getenv("VERTEX_LOCATION"), c.getenv("GOOGLE_CLOUD_LOCATION")), options.BaseURL)
	case "github-copilot":
		p.Cloud = []string{"GITHUB_TOKEN"}
	}
	return nil
}

func opencodeTokens(content []byte) login.Tokens {
	var file map[string]struct {
		Key, Refresh string
		Expires      int64
	}
	_ = json.Unmarshal(content, &file) // A file of another shape holds no token.
	tokens := login.Tokens{}
	for provider, t := range file {
		tokens[provider] = login.Token{Secret: cmp.Or(t.Refresh, t.Key), Expires: fromMillis(t.Expires)}
	}
	return tokens
}

func readOpencode(line []byte, s Session) {
	var event struct {
		Type, SessionID string
		Part            struct {
			Text, Tool, Reason string
			State              struct{ Input toolInput }
			Cost               float64
			Tokens             struct {
				Input, Output, Reasoning int
				Cache                    struct{ Read, Write int }
			}
		}
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	switch part, t := event.Part, event.Part.Tokens; event.Type {
	case "step_start":
		s.Opened(event.SessionID)
	case "text":
		s.Doing(part.Text)
	case "tool_use":
		s.Using(part.Tool, part.State.Input.String())
	case "step_finish":
		used := Usage{
			TokensIn: t.Input + t.Cache.Read + t.Cache.Write, TokensCached: t.Cache.Read, TokensOut: t.Output + t.Reasoning, TokensReasoning: t.Reasoning,
		}
		if part.Cost > 0 { // It reports 0 for a model whose price it does not know.
			used.USD = &part.Cost
		}
		s.Count(used)
		if part.Reason == "stop" {
			s.Finish()
		}
	case "error":
		s.Fail(fault.Report{Status: event.Error.Data.StatusCode, Message: cmp.Or(event.Error.Data.Message, event.Error.Name)})
	}
}

var opencodeLacks = regexp.MustCompile(`server unavailable.* key=([\w-]+)`)

// readOpencodeLog catches what has no event: a server that is missing, and the errors that opencode retries for ever.
func readOpencodeLog(line []byte, s Session) {
	if match := opencodeLacks.FindSubmatch(line); match != nil {
		s.Lacks(string(match[1]))
	}
	_, reason, found := strings.Cut(string(line), "stream error")
	report := fault.Report{Message: text.Tail(reason, 600)}
	switch {
	case !found || overflow.MatchString(reason): // It mends that itself, by a summary.
	case fault.Judge(report, time.Now()).Kind == fault.Crash:
		s.Retrying(report)
	default:
		s.Abort(report)
	}
}

var overflow = regexp.MustCompile(`(?i)context.?(window|length|overflow)|too (long|large)`)
