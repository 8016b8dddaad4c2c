package launch

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
)

// customACP describes an ACP agent that the settings define.
func customACP(name string, argv []string) *harness.CLI {
	return &harness.CLI{
		Name: name, Program: argv[0], Install: installOrCorrect,
		Login:  "give the agent its key in the environment, or its login file in sandbox.write",
		Logins: func(string) []harness.LoginFile { return nil },
		Prepare: func(c *harness.Call) (args, env []string, err error) {
			return slices.Concat(argv[1:], c.Args), []string{"CONDUCTOR_MODEL=" + c.Model}, nil
		},
	}
}

func (a *Agent) runACP(ctx context.Context, s *session) error {
	fromAgent, agentOut := io.Pipe()
	agentIn, toAgent := io.Pipe()
	a.spec.Stdin = agentIn
	a.spec.Stdout = io.MultiWriter(a.Output, agentOut)
	a.spec.Stderr = io.MultiWriter(a.Output, &s.log)
	conn := acp.NewClientSideConnection(&client{session: s}, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	var conversation conc.WaitGroup
	conversation.Go(func() {
		defer toAgent.Close()
		err := a.converse(ctx, conn, s)
		if err == nil {
			return
		}
		select {
		case <-conn.Done(): // The agent died, and its exit says more.
		case <-ctx.Done():
		default:
			s.Fail(0, err.Error())
		}
	})
	// Once the connection stops reading, what the agent still prints would block its pipe.
	go func() {
		<-conn.Done()
		_, _ = io.Copy(io.Discard, fromAgent)
	}()
	err := process.Run(ctx, a.spec)
	_ = agentOut.Close()
	_ = agentIn.Close()
	conversation.Wait()
	return err
}

// converse gives the agent its brief, and waits for the end of its turn.
func (a *Agent) converse(ctx context.Context, conn *acp.ClientSideConnection, s *session) error {
	if _, err := conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
		return err
	}
	opened, err := conn.NewSession(ctx, acp.NewSessionRequest{Cwd: a.spec.Dir, McpServers: []acp.McpServer{}})
	if err != nil {
		return err
	}
	prompt := []acp.ContentBlock{acp.TextBlock(a.Brief)}
	reply, err := conn.Prompt(ctx, acp.PromptRequest{SessionId: opened.SessionId, Prompt: prompt})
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
	unsupported
	session *session
	usd     float64 // The cost counted so far.
}

// RequestPermission allows all: the sandbox sets the bounds.
func (*client) RequestPermission(_ context.Context, request acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	var reply acp.RequestPermissionResponse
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
	u := n.Update
	switch {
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
