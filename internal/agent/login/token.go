// Package login lets parallel agents use one login of the user's, and keeps them from harming it.
//
// A refresh token can often be spent only once. So all agents of a machine share one copy of a login file,
// which is kept in step with the user's own, and which no blank or older token ever leaves.
package login

import (
	"bytes"
	"encoding/json"
	"time"
)

// Token is one login in a file.
type Token struct {
	// Secret is the refresh token or, if there is none, the key.
	Secret string
	// Expires is when it needs a refresh. It is zero if it never does.
	Expires time.Time
}

// Tokens are those of one file, by provider.
type Tokens map[string]Token

// File is a login file of the user's.
type File struct {
	Path string
	// Link is where the CLI looks for the file, relative to an agent's state folder.
	Link string
	// FolderVariable, if the CLI has one, tells it the folder of the file. It then locks a refresh there itself.
	FolderVariable string
	// Spends names the token that a run uses. It is empty if something else pays.
	Spends string
	// Parse is nil for a file that is not JSON.
	Parse func(content []byte) Tokens
}

// supersedes reports whether one content may take the place of another: it loses no login, and none goes back in time.
func (f File) supersedes(next, old []byte) bool {
	if f.Parse == nil {
		return len(next) > 0
	}
	tokens := f.Parse(next)
	for provider, token := range f.Parse(old) {
		if token.Secret != "" && (tokens[provider].Secret == "" || tokens[provider].Expires.Before(token.Expires)) {
			return false
		}
	}
	return json.Valid(next)
}

// holdsLogin reports whether a content is more than what a failed refresh leaves.
func (f File) holdsLogin(content []byte) bool {
	if f.Parse == nil {
		return len(content) > 0
	}
	for _, token := range f.Parse(content) {
		if token.Secret != "" {
			return true
		}
	}
	return false
}

// refreshMargin covers how early the CLIs refresh a token.
const refreshMargin = 5 * time.Minute

// due reports whether a CLI that starts now would refresh a token.
func (f File) due(content []byte, now time.Time) bool {
	if f.Parse == nil {
		return false
	}
	token := f.Parse(content)[f.Spends]
	return token.Secret != "" && !token.Expires.IsZero() && token.Expires.Before(now.Add(refreshMargin))
}

// sharedWins decides between the user's file and the agents' copy, given the content that both last had.
func (f File) sharedWins(users, shared, agreed []byte) bool {
	switch {
	case bytes.Equal(shared, agreed):
		return false
	case bytes.Equal(users, agreed):
		return f.supersedes(shared, users)
	}
	// Both have changed. The user's own CLI blanks its file when an agent has just spent its token.
	return f.holdsLogin(shared) && f.supersedes(shared, agreed) && f.supersedes(shared, users) && !f.supersedes(users, shared)
}
