package launch

import (
	"context"

	acp "github.com/coder/acp-go-sdk"
)

// unsupported refuses the parts of the protocol that the client does not advertise.
type unsupported struct{}

//nolint:unparam // It fills both results of each method below.
func refuse[T any](method string) (none T, err error) { return none, acp.NewMethodNotFound(method) }

func (unsupported) ReadTextFile(context.Context, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	return refuse[acp.ReadTextFileResponse](acp.ClientMethodFsReadTextFile)
}

func (unsupported) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return refuse[acp.WriteTextFileResponse](acp.ClientMethodFsWriteTextFile)
}

func (unsupported) CreateTerminal(context.Context, acp.CreateTerminalRequest) (acp.CreateTerminalResponse, error) {
	return refuse[acp.CreateTerminalResponse](acp.ClientMethodTerminalCreate)
}

func (unsupported) KillTerminal(context.Context, acp.KillTerminalRequest) (acp.KillTerminalResponse, error) {
	return refuse[acp.KillTerminalResponse](acp.ClientMethodTerminalKill)
}

func (unsupported) TerminalOutput(context.Context, acp.TerminalOutputRequest) (acp.TerminalOutputResponse, error) {
	return refuse[acp.TerminalOutputResponse](acp.ClientMethodTerminalOutput)
}

func (unsupported) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (acp.ReleaseTerminalResponse, error) {
	return refuse[acp.ReleaseTerminalResponse](acp.ClientMethodTerminalRelease)
}

func (unsupported) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (acp.WaitForTerminalExitResponse, error) {
	return refuse[acp.WaitForTerminalExitResponse](acp.ClientMethodTerminalWaitForExit)
}

func (unsupported) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return refuse[acp.CreateElicitationResponse](acp.ClientMethodElicitationCreate)
}

func (unsupported) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return nil
}
