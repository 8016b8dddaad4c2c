package harness

import (
	"context"

	acp "github.com/coder/acp-go-sdk"
)

// unoffered refuses the parts of the protocol that the client does not advertise.
type unoffered struct{}

func refuse[T any](method string) (none T, err error) { return none, acp.NewMethodNotFound(method) } //nolint:unparam // It fills both results of each method below.

func (unoffered) ReadTextFile(context.Context, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	return refuse[acp.ReadTextFileResponse](acp.ClientMethodFsReadTextFile)
}

func (unoffered) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return refuse[acp.WriteTextFileResponse](acp.ClientMethodFsWriteTextFile)
}

func (unoffered) CreateTerminal(context.Context, acp.CreateTerminalRequest) (acp.CreateTerminalResponse, error) {
	return refuse[acp.CreateTerminalResponse](acp.ClientMethodTerminalCreate)
}

func (unoffered) KillTerminal(context.Context, acp.KillTerminalRequest) (acp.KillTerminalResponse, error) {
	return refuse[acp.KillTerminalResponse](acp.ClientMethodTerminalKill)
}

func (unoffered) TerminalOutput(context.Context, acp.TerminalOutputRequest) (acp.TerminalOutputResponse, error) {
	return refuse[acp.TerminalOutputResponse](acp.ClientMethodTerminalOutput)
}

func (unoffered) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (acp.ReleaseTerminalResponse, error) {
	return refuse[acp.ReleaseTerminalResponse](acp.ClientMethodTerminalRelease)
}

func (unoffered) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (acp.WaitForTerminalExitResponse, error) {
	return refuse[acp.WaitForTerminalExitResponse](acp.ClientMethodTerminalWaitForExit)
}

func (unoffered) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return refuse[acp.CreateElicitationResponse](acp.ClientMethodElicitationCreate)
}

func (unoffered) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return nil
}
