package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
)

// cancelTakes is how long an agent may take to end its turn, once it is told to.
const cancelTakes = 2 * time.Second

// errGone stands for an agent that has died, whose exit says more.
var errGone = errors.New("the agent is gone")

// A conversation is with one process, which stays while a fault passes.
type conversation struct {
	*Agent
	conn    *acp.Connection
	client  *client
	session acp.SessionId
}

func (a *Agent) runACP(ctx context.Context, s *session) error {
	// The process outlives ctx by a moment, in which it hears of the end.
	alive, kill := context.WithCancelCause(context.WithoutCancel(ctx))
	defer kill(nil)
	t := &turn{session: s, stop: kill, log: a.newTail()}
	fromAgent, agentOut := io.Pipe()
	agentIn, toAgent := io.Pipe()
	spec := a.spec
	spec.Stdin = agentIn
	spec.Stdout = io.MultiWriter(a.Output, agentOut)
	spec.Stderr = io.MultiWriter(a.Output, t.log)
	c := &conversation{Agent: a, client: &client{session: s}}
	c.conn = acp.NewConnection(c.client.handle, toAgent, fromAgent)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelTakes, func() { kill(errFinished) }) })()

	var said error
	var talking conc.WaitGroup
	talking.Go(func() {
		defer toAgent.Close()
		said = c.converse(ctx, s)
		if !errors.Is(said, errGone) {
			t.Finish()
		}
	})
	talking.Go(func() { // Once the connection stops reading, what the agent still prints would block its pipe.
		<-c.conn.Done()
		_, _ = io.Copy(io.Discard, fromAgent)
	})
	ended := process.Run(alive, spec)
	_ = agentOut.Close()
	_ = agentIn.Close()
	talking.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(said, errGone) {
		said = t.outcome(ended)
	}
	if reported, isReported := errors.AsType[*cliError](said); isReported {
		return a.failureOf(reported.Report)
	}
	return said
}

func (c *conversation) converse(ctx context.Context, s *session) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	s.Opened("this") // Its own id never reaches a command line.
	return c.retry(ctx, s, func(prompt string) error { return c.prompt(ctx, prompt) })
}

// prompt waits for the end of one turn.
func (c *conversation) prompt(ctx context.Context, prompt string) error {
	defer context.AfterFunc(ctx, func() {
		_ = c.conn.SendNotification(context.WithoutCancel(ctx), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: c.session})
	})()
	request := acp.PromptRequest{SessionId: c.session, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}}
	reply, err := ask[acp.PromptResponse](context.WithoutCancel(ctx), c.conn, acp.AgentMethodSessionPrompt, request)
	c.client.countTurn(reply.Usage)
	if err != nil {
		return judgeACP(err)
	}
	if reply.StopReason != acp.StopReasonEndTurn {
		return &cliError{fault.Report{Kind: fault.Crash, Message: fmt.Sprintf("it stopped for the reason %s", reply.StopReason)}}
	}
	if c.cli.ErrorInText != nil {
		if message := c.cli.ErrorInText(c.client.takeLastText()); message != "" {
			return &cliError{fault.Judge(fault.Report{Message: message}, time.Now())}
		}
	}
	return nil
}

// ask sends a request. Its error is errGone, or the agent's own answer.
func ask[T any](ctx context.Context, conn *acp.Connection, method string, request any) (T, error) {
	reply, err := acp.SendRequest[T](conn, ctx, method, request)
	if isDisconnect(err) {
		return reply, errGone
	}
	return reply, err
}

// usageOf goes by the total, since agents differ in whether the cached tokens and those of thought are among the others.
func usageOf(u *acp.Usage) harness.Usage {
	count := func(tokens *int64) int {
		if tokens == nil {
			return 0
		}
		return int(*tokens)
	}
	used := harness.Usage{
		TokensIn: int(u.InputTokens), TokensOut: int(u.OutputTokens), TokensCached: count(u.CachedReadTokens), TokensReasoning: count(u.ThoughtTokens),
	}
	beyond, cache := int(u.TotalTokens)-used.TokensIn-used.TokensOut, used.TokensCached+count(u.CachedWriteTokens)
	if beyond >= cache || used.TokensCached > used.TokensIn {
		used.TokensIn += cache
		beyond -= cache
	}
	if beyond >= used.TokensReasoning || used.TokensReasoning > used.TokensOut {
		used.TokensOut += used.TokensReasoning
	}
	return used
}
