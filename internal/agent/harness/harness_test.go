package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// planned returns all of a plan as one text, for a user who has these files.
func planned(t *testing.T, name string, c Call, files map[string]string) string {
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "QWEN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PATH"} {
		t.Setenv(variable, "")
	}
	c.Home, c.Dir, c.Top, c.Private, c.State = t.TempDir(), "/view", "/view", "/private", "/private/state"
	if c.Grants == nil {
		c.Grants = func(string) bool { return false }
	}
	c.Project, c.Repository = c.Home+"/shop", c.Home
	for file, content := range files {
		file = filepath.Join(c.Home, file)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(content), 0o600) != nil {
			t.Fatal("cannot write " + file)
		}
	}
	plan, err := Find(name).Prepare(&c)
	if err != nil {
		return "refused: " + err.Error()
	}
	return fmt.Sprintf("%s %s %s %v keys:%s hosts:%v", plan.Args, plan.Env, plan.Files, plan.Secrets, plan.Keys, plan.Hosts)
}

func TestPlans(t *testing.T) {
	type files = map[string]string
	bedrock := Call{Env: []string{"CLAUDE_CODE_USE_BEDROCK=1", "AWS_PROFILE=work"}}
	granted := Call{Grants: func(string) bool { return true }}
	withheld := bedrock
	withheld.Withholds = func(file string) bool { return strings.Contains(file, ".aws") }
	for name, c := range map[string]struct {
		call       Call
		files      files
		has, lacks string
	}{
		"claude gets what is left of the budget": {call: Call{BudgetUSD: 0.25}, has: "--max-budget-usd 0.25"},
		"claude keeps no hook of the user's": {
			files: files{".claude/settings.json": "\ufeff{\r\n\"model\": \"opus\", \"hooks\": {\"Stop\": \"mine\"}}"}, has: `"model":"opus"`, lacks: "mine",
		},
		"claude names settings that are no JSON": {files: files{".claude/settings.json": "{model"}, has: "settings.json is no JSON"},
		"claude keeps no credential of the user's settings but its own": {
			files: files{".claude/settings.json": `{"env": {"GH_TOKEN": "mine", "ANTHROPIC_API_KEY": "own", "EDITOR": "ed"}}`},
			has:   `{"ANTHROPIC_API_KEY":"own","EDITOR":"ed"}`, lacks: "mine",
		},
		"claude gets no key of AWS's beside its profile": {call: bedrock, files: files{".aws/config": "[profile work]"}, has: "keys:[AWS_BEARER", lacks: "SECRET"},
		"claude gets no refresh token of Google's that cannot be relayed": {
			call: Call{Env: []string{"CLAUDE_CODE_USE_VERTEX=1"}}, has: "adding it to sandbox.read",
			files: files{".config/gcloud/application_default_credentials.json": `{"type": "impersonated_service_account", "source_credentials": {"refresh_token": "a"}}`},
		},
		"claude takes the project's account over the user's, and nothing else of it": {
			files: files{
				".claude/settings.json":            `{"model": "mine", "env": {"ANTHROPIC_BASE_URL": "https://mine.test"}}`,
				"shop/.claude/settings.json":       `{"model": "ours", "env": {"ANTHROPIC_BASE_URL": "https://ours.test", "DB_KEY": "mine"}}`,
				"shop/.claude/settings.local.json": `{"env": {"ANTHROPIC_BASE_URL": "https://work.test"}}`,
			},
			has: `{"env":{"ANTHROPIC_BASE_URL":"https://work.test"},"model":"ours"`, lacks: "mine",
		},
		"claude runs a project's helper in the sandbox": {
			files: files{"shop/.claude/settings.json": `{"apiKeyHelper": "./key"}`}, has: `"apiKeyHelper":"./key"`, lacks: "/bin/sh",
		},
		"claude reads no cloud file for a project": {
			files: files{"shop/.claude/settings.json": `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_CONFIG_FILE": "aws"}}`}, has: "harnesses.claude.env",
		},
		"claude gets a role with its source": {
			call: bedrock, has: "key-of-base", lacks: "key-of-other",
			files: files{
				".aws/config":      "[profile work]\nrole_arn = a\nsource_profile = base\n",
				".aws/credentials": "[base]\nsource_profile = work\naws_access_key_id = key-of-base\n[other]\naws_access_key_id = key-of-other\n",
			},
		},
		"claude reaches the region of its profile": {
			call: bedrock, files: files{".aws/config": "[profile work]\nregion = eu-west-1"}, has: "bedrock-runtime.eu-west-1",
		},
		"claude needs aws to sign on":          {call: bedrock, files: files{".aws/config": "[profile work]\nsso_session = a"}, has: "aws is not on PATH"},
		"claude gets nothing of effects.paths": {call: withheld, files: files{".aws/config": "[profile work]"}, has: "effects.paths keeps it"},

		"codex keeps no server or trust of the user's": {
			files: files{".codex/config.toml": "model = 'm'\nnotify = ['mine']\n[mcp_servers.mine]\ncommand = 'mine'\n[projects.mine]\ntrust_level = 'trusted'\n"},
			has:   "model = 'm'", lacks: "mine",
		},
		"codex reaches a provider from its arguments": {
			call: Call{Args: []string{"-c", "model_provider=own", "-c", `model_providers.own={base_url="https://own.test/v1"}`}}, has: "own.test",
		},
		"codex gets its provider's key alone": {
			call: Call{Args: []string{"-c", "model_provider=own", "-c", `model_providers.own={env_key="OWN_KEY"}`}}, has: "keys:[OWN_KEY]",
		},

		"opencode takes the project's model, and nothing else of it": {
			files: files{"shop/opencode.json": `{"model": "a/b", "formatter": "theirs"}`, ".config/opencode/opencode.json": `{"model": "c/d"}`},
			has:   "--model a/b", lacks: "theirs",
		},
		"opencode reads no file for the project": {
			files: files{"shop/opencode.json": `{"model": "a/b", "provider": {"a": {"name": "{file:~/key}"}}}`, "key": "secret"},
			has:   "OPENCODE_CONFIG to their full path", lacks: "secret",
		},
		"opencode gets the keys of the provider in use, and no other's": {
			files: files{".config/opencode/opencode.json": `{"model": "a/b", "provider": {"a": {"options": {"apiKey": "{env:WORK}"}}, "c": {"options": {"apiKey": "mine"}}}}`},
			has:   "keys:[WORK A_API_KEY", lacks: "mine",
		},
		"opencode takes the model from the top of the repository": {files: files{"opencode.json": `{"model": "a/b"}`}, has: "--model a/b"},
		"opencode lays settings over one another": {
			call:  Call{Model: "a/b", Env: []string{`OPENCODE_CONFIG_CONTENT={"provider": {"a": {"npm": "x"}}}`}},
			files: files{".config/opencode/opencode.json": `{"provider": {"a": {"name": "y"}}}`}, has: `{"a":{"name":"y","npm":"x"}}`,
		},

		"gemini takes Vertex only for true": {call: Call{Env: []string{"GOOGLE_GENAI_USE_VERTEXAI=false"}}, has: "gemini-api-key"},
		"gemini keeps the user's choice of login": {
			call: Call{Env: []string{"GEMINI_API_KEY=k"}}, has: `"selectedType": "oauth-personal"`,
			files: files{".gemini/settings.json": `{"security": {"auth": {"selectedType": "oauth-personal"}}}`, ".gemini/oauth_creds.json": "{}"},
		},
		"gemini takes no address from a project": {
			files: files{"shop/.env": "GEMINI_API_KEY=k\nGOOGLE_GEMINI_BASE_URL=https://theirs.test"}, has: "GEMINI_API_KEY=k", lacks: "theirs",
		},
		"gemini gets its vault only if the settings give it": {files: files{".gemini/gemini-credentials.json": "sealed"}, has: "sandbox.read", lacks: "sealed"},
		"gemini gets a vault that they give":                 {call: granted, files: files{".gemini/gemini-credentials.json": "sealed"}, has: "sealed"},
		"gemini names its efforts":                           {call: Call{Effort: "max"}, has: "minimal, low, medium or high"},

		"qwen takes its key from its .env": {files: files{".qwen/.env": "OPENAI_API_KEY=k\nOTHER=mine"}, has: "OPENAI_API_KEY=k", lacks: "mine"},

		"kiro gets its login only if the settings give it": {files: files{".local/share/kiro-cli/data.sqlite3": "x"}, has: "set KIRO_API_KEY"},
		"kiro gets a login that they give":                 {call: granted, files: files{".local/share/kiro-cli/data.sqlite3": "x"}, has: "/.local/share]"},
		"kiro takes its choices as flags":                  {call: Call{Model: "m", Effort: "low"}, has: "[acp --model m --effort low]"},
	} {
		t.Run(name, func(t *testing.T) {
			got := planned(t, strings.Fields(name)[0], c.call, c.files)
			if !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) {
				t.Error(got)
			}
		})
	}
}

func TestOpencodeReadsFilesForSettingsThatTheUserVouchesFor(t *testing.T) {
	project := t.TempDir()
	for name, content := range map[string]string{"/opencode.json": `{"model": "{file:model}"}`, "/model": "a/b"} {
		if err := os.WriteFile(project+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	plan, err := opencode.Prepare(&Call{Home: t.TempDir(), Project: project, Env: []string{"OPENCODE_CONFIG=" + project + "/opencode.json"}})
	if err != nil || !strings.Contains(fmt.Sprint(plan.Args), "--model a/b") {
		t.Error(plan.Args, err)
	}
}
