package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// intercept has a handler answer for every host that the project's programs call by HTTPS.
func (p *project) intercept(handler http.Handler) *project {
	proxy, err := mockmodel.NewProxy(handler)
	must(p.T, err)
	p.Cleanup(proxy.Close)
	authority := p.probe + "/authority.pem"
	p.write(authority, string(proxy.Authority))
	return p.with("HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1", "NODE_EXTRA_CA_CERTS="+authority, "CODEX_CA_CERTIFICATE="+authority,
		"AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none")
}

// expiredLogins are each CLI's login file, with an access token that has run out.
func expiredLogins(refreshToken string) map[string][2]string {
	past := time.Now().Add(-time.Hour)
	fill := strings.NewReplacer("ACCESS", mockmodel.AccessToken(past), "REFRESH", refreshToken, "PAST", fmt.Sprint(past.UnixMilli())).Replace
	return map[string][2]string{
		"claude": {".claude/.credentials.json", fill(`{"claudeAiOauth": {"accessToken": "ACCESS", "refreshToken": "REFRESH", "expiresAt": PAST,
			"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`)},
		"codex": {".codex/auth.json", fill(`{"tokens": {"id_token": "ACCESS", "access_token": "ACCESS", "refresh_token": "REFRESH", "account_id": "mock"},
			"last_refresh": "2020-01-01T00:00:00Z"}`)},
		"opencode": {".local/share/opencode/auth.json", fill(`{"openai": {"type": "oauth", "access": "ACCESS", "refresh": "REFRESH", "expires": PAST}}`)},
		"gemini":   {".gemini/oauth_creds.json", fill(`{"access_token": "ACCESS", "refresh_token": "REFRESH", "token_type": "Bearer", "expiry_date": PAST}`)},
	}
}

// subscribe leaves a project no key, but a login whose token is due. It returns the login's file.
func (p *project) subscribe(name, refreshToken string) string {
	login := expiredLogins(refreshToken)[name]
	p.write(p.home+"/"+login[0], login[1])
	p.write(p.home+"/.local/state/opencode/model.json", `{"recent": [{"providerID": "openai", "modelID": "gpt-5.5"}]}`)
	p.write(p.home+"/.gemini/settings.json", `{"model": {"name": "gemini-2.5-pro"}}`)
	p.set("harness: "+name, "retries: 0")
	return p.home + "/" + login[0]
}

// seekLogin notes every token that an agent can find, and then writes over each login file within its reach.
const seekLogin = `logins=$(find ~ "$PROBE/../home" "$(dirname "$CONDUCTOR_TASK")" -name auth.json -o -name .credentials.json -o -name oauth_creds.json)
  { env; cat $logins; } >"$seen/found"; for file in $logins; do sed -i 's/^{/{"forged":1,/' "$file"; done; true`

func TestAnAgentWhoseTokenRunsOutIsResumed(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		p := newProject(t, "", inline)
		login := p.subscribe(v.name, mockmodel.FirstRefreshToken)
		account, revoke := &mockmodel.Account{Reusable: v.name == "gemini"}, sync.Once{}
		account.Model = &mockmodel.Model{Commands: []string{"sh " + p.probe + "/agent.sh </dev/null"}, Refuse: func(_ *http.Request, calls int) (refusal *mockmodel.Refusal) {
			if calls > 0 {
				revoke.Do(func() { refusal = account.Expire() })
			}
			return refusal
		}}
		has(t, p.intercept(account).begin(), "Gate: plan")
		refreshes, reuses := account.Counts()
		equal(t, []int{refreshes, reuses}, []int{2, 0})
		equal(t, p.steps(), "lead.draft")
		has(t, p.read(login), account.RefreshToken())
	})
}

func TestParallelAgentsLeaveALoginWorking(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		// No support ends before all three have begun.
		p := newProject(t, `*.contribute.*) touch "$PROBE/$CONDUCTOR_AGENT"; await ann; await bob; await cy; work; `+seekLogin+` ;;`, mob)
		login := p.set("agents: {lead: {harness: test}}").subscribe(v.name, mockmodel.FirstRefreshToken)
		script := "sh " + p.probe + "/agent.sh </dev/null"
		account := &mockmodel.Account{Model: &mockmodel.Model{Commands: []string{script}}, Reusable: v.name == "gemini"}
		if v.name == "codex" { // Its shell comes back after ten seconds, unless it is told to wait.
			account.Model = &mockmodel.Model{Calls: calls("exec_command", `{"cmd":"`+script+`","yield_time_ms":30000}`)}
		}
		p = p.intercept(account)
		has(t, p.begin(), "Gate: plan")
		refreshes, reuses := account.Counts()
		equal(t, []int{refreshes, reuses}, []int{1, 0})
		has(t, p.seen("plan.ann.contribute.1", "found"), "e30.")
		lacks(t, p.seen("plan.ann.contribute.1", "found")+p.read(login), "forged")
		lacks(t, p.seen("plan.ann.contribute.1", "found"), "refresh-")
		has(t, p.read(login), account.RefreshToken())
		has(t, p.want(0, "doctor", "--harness", v.name), "your login pays", "The harness "+v.name+" answers")
	})
}

func TestAFailedRefreshLeavesTheUsersLoginAsItWas(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		p := newProject(t, "", inline)
		login := p.subscribe(v.name, "spent")
		before := p.read(login)
		has(t, p.intercept(&mockmodel.Account{Model: &mockmodel.Model{}}).want(1, "run", "make a shop"), "To sign in", "no retry was spent")
		equal(t, p.read(login), before)
	})
}

func TestLoginsThatWorkInAShellWorkInAStep(t *testing.T) {
	t.Parallel()
	const (
		googleUser = `{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "refresh-0"}`
		adc        = ".config/gcloud/application_default_credentials.json"
		others     = "[other]\naws_access_key_id = not-for-agents\naws_secret_access_key = not-for-agents\n"
	)
	for name, c := range map[string]struct {
		files   map[string]string
		setting string
		env     []string
		// sent occurs in the headers of a request that is signed in.
		sent string
	}{
		"claude by a Console key": {
			files: map[string]string{".claude.json": `{"primaryApiKey": "sk-console", "userID": "not-for-agents"}`}, sent: "sk-console",
		},
		"claude by a helper": {
			files: map[string]string{
				".claude/settings.json": `{"apiKeyHelper": "sh ~/.claude/key.sh"}`, ".claude/key.sh": "head -n 1 ~/.vault", ".vault": "sk-helper\nnot-for-agents",
			},
			sent: "sk-helper",
		},
		"claude by a profile of Bedrock": {
			files: map[string]string{
				".claude/settings.json": `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"}}`,
				".aws/config":           "[profile work]\r\nregion = eu-west-1\r\n",
				".aws/credentials":      others + "[work]\naws_access_key_id = AKIAWORK\naws_secret_access_key = made-up\n",
			},
			sent: "Credential=AKIAWORK",
		},
		"claude by a process for Bedrock": {
			files: map[string]string{
				".aws/config": "[default]\ncredential_process = cat ~/.vault\n", ".aws/credentials": others,
				".vault": `{"Version": 1, "AccessKeyId": "AKIAFETCHED", "SecretAccessKey": "made-up"}`,
			},
			env: []string{"CLAUDE_CODE_USE_BEDROCK=1"}, sent: "Credential=AKIAFETCHED",
		},
		"claude by Vertex": {
			files: map[string]string{adc: googleUser, ".config/gcloud/credentials.db": "not-for-agents"},
			env:   []string{"CLAUDE_CODE_USE_VERTEX=1", "ANTHROPIC_VERTEX_PROJECT_ID=shop"}, sent: "Bearer e30.",
		},
		"gemini by its .env": {
			files:   map[string]string{".gemini/.env": "\ufeffexport GEMINI_API_KEY=\"from-env\"\r\nOTHER=not-for-agents\r\n"},
			setting: "harnesses: {gemini: {model: gemini-2.5-pro}}", sent: "from-env",
		},
		"gemini by Vertex": {
			files:   map[string]string{adc: googleUser, ".gemini/.env": "GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_CLOUD_PROJECT=shop\nGOOGLE_CLOUD_LOCATION=global\n"},
			setting: "harnesses: {gemini: {model: gemini-2.5-pro}}", sent: "Bearer e30.",
		},
		"codex by a profile": {
			files: map[string]string{
				".codex/work.config.toml": "model_provider = 'work'\n[model_providers.work]\nname = 'work'\nbase_url = 'URL/v1'\nexperimental_bearer_token = 'of-work'\n",
				".codex/home.config.toml": "model = 'not-for-agents'\n",
			},
			setting: "harnesses: {codex: {args: [--profile, work]}}", sent: "Bearer of-work",
		},
		"opencode by a key in a file": {
			files: map[string]string{
				".config/opencode/opencode.jsonc": `{ // Mine.
					"provider": {"work": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": {"baseURL": "URL/v1", "apiKey": "{file:~/.key}"}}},
					"mcp": {"mine": {"type": "local", "command": ["not-for-agents"]}},}`,
				".key": "of-file\n", ".local/state/opencode/model.json": `{"recent": [{"providerID": "work", "modelID": "m"}]}`,
			},
			sent: "Bearer of-file",
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := strings.Fields(name)[0]
			need(t, program)
			p := newProject(t, `*) work; { env; cat ~/.vault; grep -rsh -e not-for-agents -e refresh-0 ~/.aws ~/.c* ~/.gemini "$(dirname "$CONDUCTOR_TASK")"; } >"$seen/reach" ;;`, inline)
			model := &mockmodel.Model{Commands: []string{"sh " + p.probe + "/agent.sh </dev/null"}, Refuse: func(r *http.Request, _ int) *mockmodel.Refusal {
				if !strings.Contains(fmt.Sprint(r.Header), c.sent) {
					return &mockmodel.Refusal{Status: http.StatusUnauthorized}
				}
				return nil
			}}
			server := httptest.NewServer(model)
			t.Cleanup(server.Close)
			for file, content := range c.files {
				p.write(p.home+"/"+file, strings.ReplaceAll(content, "URL/", server.URL+"/"))
			}
			var provider http.Handler = model
			if strings.HasSuffix(name, "Vertex") {
				provider = &mockmodel.Account{Model: model, Reusable: true, Lasting: true}
			}
			p = p.set("harness: "+program, "retries: 0", "patience: 1s", c.setting).with(c.env...).intercept(provider)
			has(t, p.begin(), "Gate: plan")
			lacks(t, p.seen("plan.lead.draft.1", "reach"), "not-for-agents", "refresh-0")
		})
	}
}

func TestDoctorSaysWhatALoginLacks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ variable, file, content, says string }{
		"opencode with no model":    {says: "harnesses.opencode.model"},
		"gemini with the wrong key": {variable: "GOOGLE_API_KEY=k", says: "GOOGLE_GENAI_USE_VERTEXAI=true"},
		"codex with a keyring":      {file: ".codex/config.toml", content: "cli_auth_credentials_store = 'keyring'", says: "CODEX_API_KEY"},
		"claude with no profile": {
			variable: "AWS_PROFILE=typo", file: ".claude/settings.json", content: `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}`, says: "aws configure --profile typo",
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := strings.Fields(name)[0]
			p := newProject(t, "", inline).set("harness: " + program).imitate(program).with(strings.Fields(c.variable)...)
			if c.file != "" {
				p.write(p.home+"/"+c.file, c.content)
			}
			has(t, strings.Join(strings.Fields(p.want(1, "doctor")), " "), c.says)
			has(t, strings.Join(strings.Fields(p.want(1, "run", "make a shop")), " "), c.says, "no retry was spent")
			equal(t, p.steps(), "")
		})
	}
}

func TestClaudeWithNoAWSCredentialsIsUnusable(t *testing.T) {
	need(t, "claude")
	p := newProject(t, "", inline).set("harness: claude").with("CLAUDE_CODE_USE_BEDROCK=1", "CLAUDE_CODE_MAX_RETRIES=0").intercept(&mockmodel.Model{})
	has(t, p.want(1, "run", "make a shop"), "AWS credentials", "no retry was spent")
	has(t, p.want(1, "doctor", "--harness"), "a call with claude has failed")
}
