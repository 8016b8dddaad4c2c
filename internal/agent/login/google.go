package login

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/secret"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

// A Relay gives one agent access tokens for a user's Google credentials, whose refresh token it keeps.
// Google's libraries take it for the server that does so on a machine in Google's cloud.
type Relay struct {
	// Env holds the variables that lead to it.
	Env  []string
	Port uint16

	server *http.Server
	client *http.Client
	users  object
	learn  func(...secret.Secret)
}

// HasRefreshToken reports whether a file of Google's credentials has one anywhere.
func HasRefreshToken(credentials []byte) bool {
	return bytes.Contains(credentials, []byte(`"refresh_token"`))
}

// IsGoogleUser reports whether credentials are those that `gcloud auth application-default login` writes.
func IsGoogleUser(credentials []byte) bool {
	return Form{}.parse(credentials).tokens.text("type") == "authorized_user"
}

// StartRelay serves on a port of the loopback until [Relay.Close]. learn gets each token that it gives out.
func StartRelay(credentials []byte, learn func(...secret.Secret)) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{Port: listener.Addr().(*net.TCPAddr).AddrPort().Port(), users: Form{}.parse(credentials).tokens, learn: learn, client: clientOfCLIs()}
	r.Env = []string{"GCE_METADATA_HOST=" + listener.Addr().String(), "METADATA_SERVER_DETECTION=assume-present"}
	if project := r.users.text("quota_project_id"); project != "" {
		r.Env = append(r.Env, "GOOGLE_CLOUD_QUOTA_PROJECT="+project)
	}
	r.server = &http.Server{Handler: r}
	go func() { _ = r.server.Serve(listener) }() // It ends with the server.
	return r, nil
}

// clientOfCLIs also trusts the authority that the user has named for the CLIs, which run on Node.
func clientOfCLIs() *http.Client {
	trusted, err := x509.SystemCertPool()
	if extra, missing := os.ReadFile(os.Getenv("NODE_EXTRA_CA_CERTS")); err == nil && missing == nil {
		trusted.AppendCertsFromPEM(extra)
	}
	return &http.Client{Timeout: time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: trusted}}}
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	const flavor = "Metadata-Flavor" // No page in a browser can send it to another site.
	w.Header().Set(flavor, "Google")
	if request.Header.Get(flavor) != "Google" || !strings.HasPrefix(request.Host, "127.0.0.1:") || !strings.HasSuffix(request.URL.Path, "/default/token") {
		http.NotFound(w, request)
		return
	}
	form := url.Values{"grant_type": {"refresh_token"}}
	for _, key := range []string{"client_id", "client_secret", "refresh_token"} {
		form.Set(key, r.users.text(key))
	}
	answer, err := r.client.PostForm(googleTokenURL, form)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	var said object
	_ = json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&said) // The status alone tells of a failure.
	delete(said, "refresh_token")
	r.learn(secret.Secret{Name: "login", Value: said.text("access_token")})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.StatusCode)
	_, _ = w.Write(encode(said))
}

// Close ends the relay.
func (r *Relay) Close() {
	_ = r.server.Close()
	r.client.CloseIdleConnections()
}
