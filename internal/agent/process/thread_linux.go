package process

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// OnDisposableThread starts do on a thread that runs nothing else, and ends with it.
func OnDisposableThread(do func()) {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread() // A goroutine that ends locked takes its thread with it.
		close(locked)
		if unix.Gettid() != unix.Getpid() {
			do()
			return
		}
		// The main thread cannot end. While this goroutine holds it, the next gets another.
		OnDisposableThread(do)
		runtime.UnlockOSThread()
	}()
	<-locked
}
