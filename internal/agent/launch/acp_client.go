package launch

import (
	"context"
	"encoding/json"
	"sync"

	acp "github.com/coder/acp-go-sdk"

	"github.com/conductor/conductor/internal/agent/harness"
)

// kiroAsksForToken is how Kiro's newer engine asks its client for a login.
const kiroAsksForToken = "_kiro/auth/getAccessToken"

// client answers an agent's requests. It offers no files and no terminal, since it runs outside the sandbox.
type client struct {
	session *session

	mu       sync.Mutex
	usd      float64 // The cost counted so far.
	noted    harness.Usage
	lastText string // The last piece of the agent's message, since it last called a tool.
}

func (c *client) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.ClientMethodSessionUpdate:
		var n acp.SessionNotification
		if json.Unmarshal(params, &n) == nil { // An update of an unknown kind tells nothing that is needed.
			c.update(n.Update)
			c.noteUsage(params)
		}
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		var request struct{ Options []acp.PermissionOption }
		_ = json.Unmarshal(params, &request) // With no option, nothing is allowed.
		return allow(request.Options), nil
	case kiroAsksForToken:
		return nil, &acp.RequestError{Code: codeNeedsLogin, Message: "Authentication required: Conductor holds no token of Kiro's; set KIRO_API_KEY"}
	}
	return nil, acp.NewMethodNotFound(method)
}

// allow allows all: the sandbox sets the bounds.
func allow(options []acp.PermissionOption) (reply acp.RequestPermissionResponse) {
	for _, kind := range []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways} {
		for _, option := range options {
			if option.Kind == kind {
				reply.Outcome.Selected = &acp.RequestPermissionOutcomeSelected{OptionId: option.OptionId}
				return reply
			}
		}
	}
	reply.Outcome.Cancelled = &acp.RequestPermissionOutcomeCancelled{}
	return reply
}

func (c *client) update(u acp.SessionUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case u.ToolCall != nil:
		c.lastText = ""
		c.session.Using(u.ToolCall.Title)
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.lastText = u.AgentMessageChunk.Content.Text.Text
		c.session.Doing(c.lastText)
	case u.UsageUpdate != nil:
		// The cost is the session's total so far.
		if cost := u.UsageUpdate.Cost; cost != nil && cost.Currency == "USD" && cost.Amount > c.usd {
			c.session.Count(harness.Usage{USD: new(cost.Amount - c.usd)})
			c.usd = cost.Amount
		}
	}
}

// noteUsage keeps the tokens that an agent such as Qwen Code adds to its updates.
func (c *client) noteUsage(notification json.RawMessage) {
	var n struct {
		Update struct {
			Meta struct{ Usage *acp.Usage } `json:"_meta"`
		}
	}
	if json.Unmarshal(notification, &n) == nil && n.Update.Meta.Usage != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noted = c.noted.Plus(usageOf(n.Update.Meta.Usage))
	}
}

// countTurn counts the tokens of a turn: those that its answer gives, or else those that its updates gave.
func (c *client) countTurn(answered *acp.Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered != nil {
		c.noted = usageOf(answered)
	}
	c.session.Count(c.noted)
	c.noted = harness.Usage{}
}

func (c *client) takeLastText() (text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text = c.lastText
	c.lastText = ""
	return text
}
