//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

//nolint:staticcheck // The message starts with a name.
var errUnsupported = errors.New("Conductor's own sandbox needs Linux; here each CLI's own sandbox is asked for")

// Available returns an error that says why nothing confines agents here.
func Available() (string, error) { return "", errUnsupported }

// Seal does nothing here.
func Seal() {}

// Start refuses to start a command that should be confined.
func Start(*exec.Cmd, Policy) error { return errUnsupported }
