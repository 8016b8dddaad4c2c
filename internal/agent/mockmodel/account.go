package mockmodel

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// refreshTakes is long enough for agents that start together to meet in a refresh.
const refreshTakes = 300 * time.Millisecond

// Account is a subscription in front of a model. Each of its refresh tokens can be spent once.
type Account struct {
	Model http.Handler
	// Reusable keeps its first refresh token valid, as Google does. Lasting keeps every access token so.
	Reusable, Lasting bool

	mu                sync.Mutex
	refreshes, reuses int
	access            string
}

// FirstRefreshToken is the one to put into a login file.
const FirstRefreshToken = "refresh-0"

// RefreshToken is the one that is valid now.
func (a *Account) RefreshToken() string {
	refreshes, _ := a.Counts()
	if a.Reusable {
		return FirstRefreshToken
	}
	return fmt.Sprint("refresh-", refreshes)
}

// Counts says how many refreshes have succeeded, and how many came with a token that was spent.
func (a *Account) Counts() (refreshes, reuses int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refreshes, a.reuses
}

// Expire ends the access token, and returns what a request with it gets.
func (a *Account) Expire() *Refusal {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access = ""
	return &Refusal{Status: http.StatusUnauthorized}
}

// AccessToken makes one in the form that Codex reads, which the other CLIs do not mind.
func AccessToken(expires time.Time) string {
	claims := fmt.Sprintf(`{"exp":%d,"jti":"%d","https://api.openai.com/auth":{"chatgpt_account_id":"mock","chatgpt_plan_type":"pro"}}`,
		expires.Unix(), expires.UnixNano())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".mock"
}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	a.mu.Lock()
	signedIn := a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access
	signedIn = signedIn || a.Lasting && strings.HasPrefix(r.Header.Get("Authorization"), "Bearer e30.")
	a.mu.Unlock()
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/token"):
		a.refresh(w, r)
	case !signedIn:
		(&Refusal{Status: http.StatusUnauthorized}).write(w)
	case strings.HasSuffix(path, "/tokeninfo"), strings.HasSuffix(path, "/userinfo"):
		_, _ = io.WriteString(w, `{"expires_in":3600,"scope":"all"}`)
	case strings.HasSuffix(path, "/accounts/check"):
		_, _ = io.WriteString(w, `{"accounts":[{"id":"mock","workspace_backend_origin":"https://chatgpt.com","account_routing_override":"NO_CONSTRAINT"}]}`)
	case strings.HasSuffix(path, ":loadCodeAssist"):
		_, _ = io.WriteString(w, `{"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"mock"}`)
	default:
		a.Model.ServeHTTP(w, r)
	}
}

func (a *Account) refresh(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	var asJSON struct {
		Token string `json:"refresh_token"`
	}
	_ = json.Unmarshal([]byte(body), &asJSON) // It comes in one form or the other.
	asForm, _ := url.ParseQuery(body)
	time.Sleep(refreshTakes)
	a.mu.Lock()
	defer a.mu.Unlock()
	given := cmp.Or(asJSON.Token, asForm.Get("refresh_token"))
	if given != fmt.Sprint("refresh-", a.refreshes) && (!a.Reusable || given != FirstRefreshToken) {
		a.reuses++
		(&Refusal{Status: http.StatusBadRequest, Body: `{"error":"invalid_grant","code":"refresh_token_reused"}`}).write(w)
		return
	}
	a.refreshes++
	a.access = AccessToken(time.Now().Add(8 * time.Hour))
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"id_token":%[1]q,"refresh_token":"refresh-%d","token_type":"Bearer","expires_in":28800,`+
		`"scope":"user:inference user:profile"}`, a.access, a.refreshes)
}
