package web

import (
	"fmt"
	"net/http"
	"time"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// events tells a browser whenever anything that it could show has changed.
func (p *Page) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ticker := time.NewTicker(400 * time.Millisecond)
	defer ticker.Stop()
	last := ""
	for {
		if now := p.fingerprint(); now != last {
			last = now
			_, _ = fmt.Fprintf(w, "data: %s\n\n", now)
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticker.C:
		}
	}
}

// fingerprint changes with any intent's record or board.
func (p *Page) fingerprint() string {
	var parts []string
	for _, intent := range record.List(p.project) {
		board, driven := live.Read(intent)
		parts = append(parts, fmt.Sprint(intent.Name, board.Delegations, driven))
		parts = append(parts, stamp.Of(intent.Abs(intent.Dir()+"/"+record.StateFile)).String())
		shards, _ := intent.List(intent.Dir() + "/audit") // Drawing the page reports what cannot be read.
		for _, shard := range shards {
			parts = append(parts, stamp.Of(intent.Abs(intent.Dir()+"/audit/"+shard)).String())
		}
	}
	return text.Digest(parts...)
}
