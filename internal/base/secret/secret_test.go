package secret

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The tokens here are made up, and put together so that no scanner takes this file for a leak.
var (
	gitHubToken = "ghp" + "_" + "Zx81kQm3Vt7Lp0aWc5Ry9Nd2Bh6Fj4Gs8EuT"
	awsKey      = "AKIA" + "Q7RZ3M5XK2VD6WTB"
	stripeKey   = "sk_" + "live_" + "4Hq8Zt2Lm9Xc5Vb1Nd7Kp3Rs"
	keyLine     = "MIIEvQIBADANBgkq7kiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made4up"
	pemKey      = "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\nabcd==\n-----END PRIVATE KEY-----"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // The command line can name another.
	_ = flag.Set("rapid.nofailfile", "true")
}

func TestVariablesThatLookLikeCredentials(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"GH_TOKEN=a", "AWS_SECRET_ACCESS_KEY=a", "AWS_ACCESS_KEY_ID=a", "STRIPE_API_KEY=a", "PGPASSWORD=a", "MYSQL_PWD=a", "db_pass=a", "OPENAI_KEY=a",
			"npm_config__authToken=a", "SECRET_KEY_BASE=a", "SENTRY_DSN=a", "SLACK_WEBHOOK_URL=a", "BW_SESSION=a", "TF_VAR_dbPassword=a", "API_KEY_PROD=a",
			"DATABASE_URL=postgres://app:postgres@db/app", "CACHE=redis://:p%40ss@db", "DB=Server=db;Password=hunter2;", "DB=jdbc:mysql://db/a?user=a&password=b2",
			"JAVA_OPTS=-Xmx1g -Ddb.password=abc", "ODD=" + gitHubToken, "ODD=https://" + gitHubToken + "@example.com", "ODD=" + pemKey,
			"DB_PASSWORD=$uper5ecret", "DB_PASSWORDS=a", "API_KEYS=a", "STRIPE_KEY_LIVE=a", "ENCRYPTIONKEY=a", "SHOP_KEY_B=q8Zt2Lm9Xc5Vb1Nd7Kp3", "GITHUB_TOKENS=q8Zt2Lm9Xc5Vb1Nd7Kp3,b",
			"DB=postgres://u:ab/cd+ef99@db/app", "DB=app:pw@tcp(db:3306)/app", "DBPWD=a", "BUNDLE_GEMS__EXAMPLE__COM=a:b",
			"MQ=amqp://ann@example.com:pw@mq/a", "INDEX=https://q8Zt2Lm9Xc5Vb1Nd7Kp3@example.com", "DB=jdbc:oracle:thin:scott/pw@db", `GOOGLE_CREDENTIALS={"a":"b"}`,
		},
		false: {
			"PATH=/usr/bin:/opt/token:/opt/secret/bin", "PWD=/home/ann", "OLDPWD=/", "TOKENIZERS_PARALLELISM=maybe", "MAX_THINKING_TOKENS=100000", "KEYBOARD=de",
			"AUTH_MODE=basic", "SKIP_AUTH=true", "TOKEN_FILE=/run/token", "NEXT_PUBLIC_MAP_KEY=a", "GIT_AUTHOR_NAME=Ann", "XDG_SESSION_ID=c12", "MONKEY=a",
			"DATABASE_URL=postgres://app@db:5432/app", "REMOTE=ssh://git@example.com/a", "COMMIT=9eade14c0a7d3b52f6e8a1904d7c3b2a1f0e9d8c", "GH_TOKEN=",
			"LS_COLORS=rs=0:di=01;34:*.key=01;31", "BYPASS=a", "AWS_PROFILE=work", "KEY_BINDINGS=vi", "OLDPWD=old",
			"DB_DSN=sqlite:///test.db", "JWT_ALG=HS256", "SORT_KEY=created_at", "AUTH_HEADER=Authorization", "CFLAGS=-O2 -DMAX_TOKEN=65536", "REMOTE=ssh://git2@example.com/a", "REGISTRY=https://example.com:8443/@shop", "A_TOKEN=${OTHER}",
		},
	} {
		for _, pair := range pairs {
			if name, value, _ := strings.Cut(pair, "="); IsCredential(name, value) != want {
				t.Errorf("%s counts as a credential: %t", pair, !want)
			}
		}
	}
}

func TestSecretsInFilesAsPeopleWriteThem(t *testing.T) {
	for name, content := range map[string]string{
		".env":              "\ufeff# Mine\r\nnonsense here\r\nexport DB_PASSWORD=\"Open5esame\" # the old one\r\nHOST=visible\r\n",
		".env.test":         "HOST=visible\nDB=postgres://app:Open5esame@db/visible\n",
		"config/db.yml":     "test:\n  user: visible\n  password: Open5esame\n",
		"settings.json":     `{"user":"visible","nested":{"clientSecret":"Open5esame"}}`,
		"local_settings.py": "token = visible\nSECRET_KEY = 'Open5esame'\n",
		"settings.xml":      "<server><id>visible</id><password>Open5esame</password></server>",
		"config/master.key": "Open5esame\n",
		".npmrc":            "//visible.example/:_authToken=Open5esame\n",
		"folded.yml":        "user: visible\nsecret: >-\n  Open5esame\n",
		"list.yml":          "user: visible\napi_keys:\n  - Open5esame\n",
		"wp-config.php":     "define('DB_USER', 'visible'); define('DB_PASSWORD', 'Open5esame');",
		"local.py":          "os.environ['DB_PASSWORD'] = 'Open5esame'",
		"web.config":        `<add key="visible" value="a" /><add key="ApiPassword" value="Open5esame" />`,
		".pgpass":           "db:5432:app:visible:Open5esame\n",
		".netrc":            "machine visible login ann password Open5esame\n",
	} {
		got := NewRedactor(InFile(name, []byte(content))...).Redact("visible Open5esame")
		if !strings.HasPrefix(got, "visible [redacted ") {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got := NewRedactor(InFile("my.cnf", []byte("[db]\npassword = Op;en? 5e,same # old\n"))...).Redact("Op;en? 5e,same"); got != "[redacted password]" {
		t.Error(got)
	}
	if got := NewRedactor(InFile("id", []byte(pemKey))...).Redact("one line: " + keyLine); got != "one line: [redacted id]" {
		t.Error(got)
	}
	if found := InFile(".env", []byte("ODD=q8Zt2Lm9Xc5Vb1Nd7Kp3\nDB_PASSWORD=postgres\nNAME=shop_development\n")); len(found) == 0 || found[len(found)-1].Name != "ODD" {
		t.Error(found)
	}
}

func TestTokensAreKnownByTheirShape(t *testing.T) {
	for _, token := range []string{gitHubToken, awsKey, stripeKey} {
		for _, form := range []string{"%", "use %, then go", "(%)", `{"text":"line\n%\" said"}`, "key=%."} {
			got := new(Redactor).Redact(strings.Replace(form, "%", token, 1))
			before, after, _ := strings.Cut(form, "%")
			if strings.Contains(got, token[8:]) || !strings.HasPrefix(got, before+"[redacted ") || !strings.HasSuffix(got, "]"+after) {
				t.Errorf("%s", got)
			}
		}
	}
	inJSON, _ := json.Marshal(pemKey)
	for _, whole := range []string{pemKey, string(inJSON), "amqp://app:" + keyLine + "@mq", "Authorization: Bearer " + keyLine,
		`{"Authorization":"Bearer ` + keyLine + `"}`, strings.ReplaceAll(pemKey, "\n", "\n  12\t> "), "app:" + keyLine + "@tcp(db)/app"} {
		if got := new(Redactor).Redact(whole); strings.Contains(got, keyLine) || json.Valid([]byte(got)) != json.Valid([]byte(whole)) {
			t.Error(got)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, whole := range []string{
		"commit 9eade14c0a7d3b52f6e8a1904d7c3b2a1f0e9d8c in github.com/sourcegraph/conc", "api_key = os.environ['PAYMENTS_API_KEY']",
		"postgres://user:password@localhost:5432/shop and https://${USER}:${TOKEN}@example.com", "Authorization: Bearer <token>",
		`{"session_id":"0193a1c2-7b3e-7f10-9c55-2d1e8f6a4b70","path":"/srv/shop/internal/keys/token_test.go"}`, "AKIA" + "IOSFODNN7EXAMPLE",
		`curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN"`, "postgres://%s:%s@%s", "postgres://shopapp:shopapp@localhost", "amqp://guest:guest@mq", "http://localhost:3000?email=bob@example.com",
	} {
		if got := new(Redactor).Redact(whole); got != whole {
			t.Error(got)
		}
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	for _, keyed := range rules() {
		for _, k := range keyed {
			if spans := k.rule.find("plain words"); spans != nil {
				t.Errorf("%s finds %v", k.rule.ID, spans)
			}
		}
	}
}

func TestALearntSecretIsGoneInEveryForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "Q7" + rapid.StringMatching(`[a-z0-9"\\/+&<é ]{12,30}`).Draw(t, "value") + "Z"
		before, after := rapid.StringMatching(`[a-m \n]{0,40}`).Draw(t, "before"), rapid.StringMatching(`[a-m \n]{0,40}`).Draw(t, "after")
		r := NewRedactor(InVariables([]string{"A_TOKEN=" + value})...)
		if got := r.Redact(before + value + after); got != before+"[redacted A_TOKEN]"+after || r.Redact(got) != got {
			t.Fatal(got)
		}
		inJSON, _ := json.Marshal(before + value + after)
		for _, whole := range []string{string(inJSON), url.QueryEscape(before + value), base64.StdEncoding.EncodeToString([]byte(before + value + after))} {
			if r.Find(whole) == nil || Recognize(r.Prints(), []byte(whole)).Find(whole) == nil || r.Find(r.Redact(whole)) != nil {
				t.Fatalf("%s becomes %s", whole, r.Redact(whole))
			}
		}
		if got := r.Tail(before+value, 8); strings.Contains(got, "Z") {
			t.Fatal(got)
		}
	})
}

func TestAGrowingTextSettlesByLinesAndKeys(t *testing.T) {
	whole := "one\nkey: " + pemKey + "\ntwo " + gitHubToken + "\n"
	var shown string
	for done, sofar := 0, 0; sofar <= len(whole); sofar++ {
		settled := done + Settled([]byte(whole[done:sofar]))
		shown, done = shown+new(Redactor).Redact(whole[done:settled]), settled
	}
	if shown != new(Redactor).Redact(whole) || strings.Contains(shown, keyLine) {
		t.Error(shown)
	}
}

func BenchmarkRedactATranscript(b *testing.B) {
	const event = `{"type":"assistant","session_id":"0193a1c2-7b3e-7f10-9c55-2d1e8f6a4b70","message":{"content":[{"type":"text","text":` +
		`"They ask for a key in https://example.com/docs, so I read internal/store/task_test.go and ran the tests.\nok  \tshop/internal/store\t0.01s"}]}}` + "\n"
	whole := strings.Repeat(event, 1<<20/len(event))
	r := NewRedactor(InVariables([]string{"A_TOKEN=" + gitHubToken, "B_KEY=" + stripeKey, "C_PASSWORD=Open5esame"})...)
	b.SetBytes(int64(len(whole)))
	for b.Loop() {
		r.Redact(whole)
	}
}

func TestOddPasswordsAreSecretsAndSettingsAreNot(t *testing.T) {
	r := NewRedactor(InFile(".env", []byte(`A_PASSWORD='$uper5ecret'
B_PASSWORD=YourStrong!Passw0rd
DB=postgres://u:ab/cd+ef99@db/app
MODEL=claude-sonnet-4-5-20250929
S3_BUCKET=my-app-uploads-2024
COOKIE_SAMESITE=strict
SORT_KEY=created_at
env_key=AZURE_OPENAI_API_KEY`))...)
	const plain = " claude-sonnet-4-5-20250929 my-app-uploads-2024 strict created_at AZURE_OPENAI_API_KEY"
	if got := r.Redact("$uper5ecret YourStrong!Passw0rd ab/cd+ef99" + plain); got != "[redacted A_PASSWORD] [redacted B_PASSWORD] [redacted .env]"+plain {
		t.Error(got)
	}
}

func TestAVariableThatHoldsAnothersSecretIsACredential(t *testing.T) {
	got := Credentials([]string{
		"A_SECRET=q8Zt2Lm9Xc5Vb1", "COPIED=x q8Zt2Lm9Xc5Vb1", "EMPTY=",
		"SONAR_PROJECT_KEY=acme-billing-service", "PATH=/srv/acme-billing-service/bin", "PROJECT=acme-billing-service",
	})
	if strings.Join(got, " ") != "A_SECRET COPIED SONAR_PROJECT_KEY" {
		t.Error(got)
	}
}

func TestJSONKeepsItsFields(t *testing.T) {
	for _, said := range []string{`curl -u "admin:Administrator17" https://example.com`, "-H 'Authorization: Bearer " + keyLine + "'", strings.Replace(pemKey, "\n", "\nProc-Type: 4,ENCRYPTED\n", 1)} {
		whole, _ := json.Marshal([]any{"ran curl", said, 123456789, "last"})
		var got []any
		clean := NewRedactor(Secret{"PIN", "123456789"}).Redact(string(whole))
		if err := json.Unmarshal([]byte(clean), &got); err != nil || len(got) != 4 || got[0] != "ran curl" || got[3] != "last" || !strings.Contains(clean, "[redacted") {
			t.Error(clean, err)
		}
	}
}
