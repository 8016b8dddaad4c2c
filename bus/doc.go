// Package bus carries delegations from a conductor to workers over NATS, and their results back.
//
// The bus holds only work under way. A conductor opens a [Dispatcher] on an [Embed]ded server or an outside
// cluster; a worker runs a [Receiver]. Workers share no disk with the conductor: files travel in messages
// or, when large, through the JetStream object store.
package bus
