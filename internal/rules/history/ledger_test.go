package history

import (
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
)

func TestNoShardIsLatestInATie(t *testing.T) {
	var l Ledger
	for _, step := range []struct {
		shard  string
		second int64
		want   string
	}{{"theirs", 1, "theirs"}, {"ours", 1, ""}, {"ours", 1, ""}, {"ours", 2, "ours"}} {
		l.Note(audit.Entry{Time: time.Unix(step.second, 0), Shard: step.shard})
		if l.Latest.Shard != step.want {
			t.Errorf("after %+v the latest is %q", step, l.Latest.Shard)
		}
	}
}
