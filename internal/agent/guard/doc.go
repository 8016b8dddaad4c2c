// Package guard keeps a step that shares the machine's network from the user's own ports, sockets and processes.
//
// A seccomp filter hands each such call to the worker, which decides. The worker makes a connection itself, on the
// caller's socket, since the caller could change an address that has only been looked at. It exists on Linux alone.
package guard
