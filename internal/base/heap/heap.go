// Package heap paces the garbage collector for a program whose live memory is mostly small, and now and then is not.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets a heap double between collections. That collects a small one needlessly often, and lets a large one grow far.
const (
	headroom                  = 10 << 20
	leastPercent, mostPercent = 25, 400
)

// Pace has the heap grow by about the same amount between collections, whatever its size. GOGC, if it is set, wins.
func Pace() {
	if os.Getenv("GOGC") == "" {
		adjust(0)
	}
}

// adjust runs again after each collection.
func adjust(int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new([32]byte), adjust, 0)
}
