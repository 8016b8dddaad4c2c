// Package notice tells the person about work that would otherwise look like a hang.
package notice

import (
	"sync/atomic"
	"time"
)

// patience is how long anything may take in silence.
const patience = 5 * time.Second

var listener atomic.Pointer[func(string)]

// To sends the notices of this process to say. Until it is called, they go nowhere.
func To(say func(line string)) { listener.Store(&say) }

// Say gives a notice now.
func Say(line string) {
	if say := listener.Load(); say != nil {
		(*say)(line)
	}
}

// IfSlow says what is being waited for, unless done is called within five seconds.
func IfSlow(what string) (done func()) {
	timer := time.AfterFunc(patience, func() { Say("Waiting for " + what + ".") })
	return func() { timer.Stop() }
}
