//go:build !linux

package sandbox

import (
	"errors"
	"net"

	"github.com/conductor/conductor/internal/agent/process"
)

//nolint:staticcheck // The message starts with a name.
var errUnsupported = errors.New("Conductor's own sandbox needs Linux; here each CLI's own sandbox is asked for")

// LandlockABI returns an error that says why there is no Landlock here.
func LandlockABI() (int, error) { return 0, errUnsupported }

// Seal does nothing here.
func Seal() {}

// Restrict refuses to make a room that should be confined.
func Restrict(Policy, string) (process.Room, error) { return nil, errUnsupported }

// Enclosure cannot be made here.
type Enclosure struct{ process.Room }

// Enclose refuses to make a room that should be confined.
func Enclose(Policy, string) (*Enclosure, error) { return nil, errUnsupported }

// Listen is never reached here.
func (*Enclosure) Listen(string) (net.Listener, error) { return nil, errUnsupported }

// TakesChanges returns an error, since there are no overlays here.
func TakesChanges(string) error { return errUnsupported }
