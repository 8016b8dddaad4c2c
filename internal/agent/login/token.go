// Package login lends agents the access token of a user's login, and keeps its refresh token from them.
//
// A refresh token can often be spent only once, and gives the account for weeks. So no step gets the user's file.
// A token that has run out is renewed outside the step, by one worker of the machine at a time.
package login

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// File is a login file of the user's, which is JSON.
type File struct {
	Path string
	// Keychain, if set, prints the content in place of a file. The CLI then renews the login there itself.
	Keychain []string
	// Place is where the CLI looks for the file, relative to its state folder.
	Place string
	Form
	Renewal Renewal
}

// Form says where a file has its tokens.
type Form struct {
	// Within is the key of the object that holds them. It is empty if that is the whole file. Beside are the other keys that the CLI needs.
	Within string
	Beside []string
	// Access, Refresh and Expires are keys of that object. Without Expires, the access token is a JWT that tells its own end.
	Access, Refresh, Expires string
	// Lent are set beside the object in an agent's file, to tell the CLI that another program renews the login.
	Lent map[string]string
	// Renewed, if set, is the key, beside the object, of the time of the last renewal.
	Renewed string
}

// Renewal is how to have the CLI renew a login that has run out, and do nothing else.
type Renewal struct {
	// Args are for the CLI. Each of Folders is a variable that is set to the state folder, and Files go into that.
	Args, Env, Folders []string
	Files              map[string]string
	// Hosts are all that it may reach, so that it calls no model. Nil allows any.
	Hosts []string
}

type object map[string]json.RawMessage

func (o object) text(key string) (value string) {
	_ = json.Unmarshal(o[key], &value) // What has another shape is empty.
	return value
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // It holds nothing that JSON cannot.
	return data
}

// A login is the content of a file: the object with the tokens, and all that is around it.
type login struct {
	Form
	tokens, around object
}

func (f Form) parse(content []byte) login {
	l := login{Form: f, tokens: object{}, around: object{}}
	if f.Within == "" {
		_ = json.Unmarshal(content, &l.tokens) // A file of another shape holds no login.
	} else if json.Unmarshal(content, &l.around) == nil {
		_ = json.Unmarshal(l.around[f.Within], &l.tokens)
	}
	return l
}

func (l login) access() string { return l.tokens.text(l.Access) }

// refresh is empty for a key that never runs out, which some CLIs store as both tokens.
func (l login) refresh() string {
	if token := l.tokens.text(l.Refresh); token != l.access() {
		return token
	}
	return ""
}

// expires is zero if the login does not say.
func (l login) expires() time.Time {
	var millis int64
	var claims struct{ Exp int64 }
	if parts := strings.Split(l.access(), "."); l.Expires == "" && len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // It may be no JWT.
		millis = claims.Exp * 1000
	} else {
		_ = json.Unmarshal(l.tokens[l.Expires], &millis)
	}
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// refreshMargin covers how early the CLIs want a new token.
const refreshMargin = 5 * time.Minute

func (l login) due(now time.Time) bool {
	return l.refresh() != "" && (l.access() == "" || !l.expires().IsZero() && l.expires().Before(now.Add(refreshMargin)))
}

// content is the file, with some keys of the tokens replaced.
func (l login) content(replaced object) []byte {
	tokens := object{}
	maps.Copy(tokens, l.tokens)
	maps.Copy(tokens, replaced)
	delete(tokens, "")
	if l.Within == "" {
		return encode(tokens)
	}
	whole := object{}
	maps.Copy(whole, l.around)
	if len(tokens) > 0 {
		whole[l.Within] = encode(tokens)
	}
	delete(whole, "")
	return encode(whole)
}

// alone leaves out the file's other logins, and says that this one was renewed at a time.
func (l login) alone(renewed time.Time) login {
	around := object{l.Renewed: encode(renewed)}
	for key, value := range l.around {
		if slices.Contains(l.Beside, key) {
			around[key] = value
		}
	}
	l.around = around
	return l
}

// lent is what an agent gets. It never seems to run out, so that the CLI tries no refresh of its own.
func (l login) lent(now time.Time) []byte {
	if l.refresh() == "" {
		return l.alone(now).content(nil)
	}
	l = l.alone(now)
	for key, value := range l.Lent {
		l.around[key] = encode(value)
	}
	return l.content(object{l.Refresh: encode(""), l.Expires: encode(now.AddDate(1, 0, 0).UnixMilli())})
}

// endedJWT ran out in 1970.
const endedJWT = "e30.eyJleHAiOjF9.ended"

// runOut is what the CLI gets for a renewal.
func (l login) runOut() []byte {
	return l.alone(time.Unix(1, 0).UTC()).content(object{l.Access: encode(endedJWT), l.Expires: encode(1)})
}

// withRenewed is the user's file after a renewal. A provider that keeps its refresh token sends none.
func (l login) withRenewed(renewed login, now time.Time) []byte {
	tokens := maps.Clone(renewed.tokens)
	if renewed.refresh() == "" {
		delete(tokens, l.Refresh)
	}
	l.around = maps.Clone(l.around)
	l.around[l.Renewed] = encode(now)
	return l.content(tokens)
}
