//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errUnsupported = errors.New("Conductor's own sandbox needs Linux; here each CLI's own sandbox is asked for") //nolint:staticcheck // It starts with a name.

// Available returns an error that says why nothing confines agents here.
func Available() (string, error) { return "", errUnsupported }

// Seal does nothing here.
func Seal() {}

// Start refuses to start a command that should be confined.
func Start(*exec.Cmd, Policy) error { return errUnsupported }
