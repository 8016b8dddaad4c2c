package harness

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/agent/process"
)

// generic describes an ACP agent that the settings define.
func generic(name string, argv []string) *CLI {
	return &CLI{
		Name: name, Program: argv[0], Install: correctCommand,
		Login:  "give the agent its key in the environment, or its login file in sandbox.write",
		Logins: func(string) []Shared { return nil },
		Prepare: func(c *Call) (args, env []string, err error) {
			return slices.Concat(argv[1:], c.Definition.Args), []string{"CONDUCTOR_MODEL=" + c.Model}, nil
		},
	}
}

func runACP(ctx context.Context, c *Call, s *Session) error {
	fromAgent, agentOut := io.Pipe()
	agentIn, toAgent := io.Pipe()
	c.Spec.Stdin, c.Spec.Stdout, c.Spec.Stderr = agentIn, io.MultiWriter(c.Output, agentOut), io.MultiWriter(c.Output, &s.log)
	conn := acp.NewClientSideConnection(&client{session: s}, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	var talk conc.WaitGroup
	talk.Go(func() {
		defer toAgent.Close()
		if err := converse(ctx, conn, c, s); err != nil {
			select {
			case <-conn.Done(): // The agent died, and its exit says more.
			case <-ctx.Done():
			default:
				s.Fail(0, err.Error())
			}
		}
	})
	go func() { <-conn.Done(); _, _ = io.Copy(io.Discard, fromAgent) }()
	err := process.Run(ctx, c.Spec)
	_, _ = agentOut.Close(), agentIn.Close()
	talk.Wait()
	return err
}

func converse(ctx context.Context, conn *acp.ClientSideConnection, c *Call, s *Session) error {
	if _, err := conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
		return err
	}
	opened, err := conn.NewSession(ctx, acp.NewSessionRequest{Cwd: c.Spec.Dir, McpServers: []acp.McpServer{}})
	if err != nil {
		return err
	}
	reply, err := conn.Prompt(ctx, acp.PromptRequest{SessionId: opened.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(c.Brief)}})
	if err != nil {
		return err
	}
	if reply.Usage != nil {
		s.Count(int(reply.Usage.InputTokens), int(reply.Usage.OutputTokens), nil)
	}
	if reply.StopReason != acp.StopReasonEndTurn {
		return fmt.Errorf("it stopped for the reason %s", reply.StopReason)
	}
	s.Finish()
	return nil
}

// client answers an agent's requests. It offers no files and no terminal, since it runs outside the sandbox.
type client struct {
	unoffered
	session *Session
	usd     float64
}

// RequestPermission allows all: the sandbox sets the bounds.
func (*client) RequestPermission(_ context.Context, request acp.RequestPermissionRequest) (reply acp.RequestPermissionResponse, err error) {
	for _, kind := range []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways} {
		for _, option := range request.Options {
			if option.Kind == kind {
				reply.Outcome.Selected = &acp.RequestPermissionOutcomeSelected{OptionId: option.OptionId}
				return reply, nil
			}
		}
	}
	reply.Outcome.Cancelled = &acp.RequestPermissionOutcomeCancelled{}
	return reply, nil
}

func (c *client) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	switch u := n.Update; {
	case u.ToolCall != nil:
		c.session.Doing(u.ToolCall.Title)
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.session.Doing(u.AgentMessageChunk.Content.Text.Text)
	case u.UsageUpdate != nil:
		// The cost is the session's total so far.
		if cost := u.UsageUpdate.Cost; cost != nil && cost.Currency == "USD" && cost.Amount > c.usd {
			c.session.Count(0, 0, new(cost.Amount-c.usd))
			c.usd = cost.Amount
		}
	}
	return nil
}
