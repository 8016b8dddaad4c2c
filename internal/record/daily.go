package record

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/history"
)

// Day is the span of a daily budget.
const Day = 24 * time.Hour

type spending struct {
	at   time.Time
	cost history.Cost
}

// spendings holds those of each shard that was read, with its stamp, since a budget is looked at before every step.
var spendings sync.Map

type shardSpendings struct {
	stamp stamp.Stamp
	all   []spending
}

// SpentInLastDay sums what all intents of a project have spent in the 24 hours until now.
func SpentInLastDay(project string) (sum history.Cost) {
	since := time.Now().Add(-Day)
	shards, _ := fs.Glob(os.DirFS(project), layout.Paths{Space: "*", Name: "*"}.Dir()+"/audit/*.md") // The pattern is sound.
	for _, shard := range shards {
		for _, spent := range spendingsIn(filepath.Join(project, shard), since) {
			if spent.at.After(since) {
				sum.Add(spent.cost)
			}
		}
	}
	return sum
}

func spendingsIn(shard string, since time.Time) []spending {
	if info, err := os.Stat(shard); err != nil || info.ModTime().Before(since) {
		spendings.Delete(shard)
		return nil
	}
	read := shardSpendings{stamp: stamp.Of(shard)}
	if known, wasRead := spendings.Load(shard); wasRead && known.(shardSpendings).stamp == read.stamp {
		return known.(shardSpendings).all
	}
	data, _ := os.ReadFile(shard) // The intent's own commands name a shard that cannot be read.
	entries, _ := audit.Parse(filepath.Base(shard), text.Decode(data))
	for _, entry := range entries {
		if history.HasCost(entry) {
			read.all = append(read.all, spending{entry.Time, history.CostOf(entry)})
		}
	}
	spendings.Store(shard, read)
	return read.all
}

// IsDaySpent reports whether a project's daily budget allows no more agents.
func IsDaySpent(project string, budget configs.Budget) bool {
	return budget.IsDaily() && SpentInLastDay(project).Allowance(budget.DailyDelegations, budget.DailyUSD) == 0
}

// A Reservation is what the agents that are under way may yet add to the day's cost.
type Reservation struct {
	Agents int
	USD    float64
}

const reservationFile = "reserved"

// Reserve replaces what the intent's driver has reserved, under [Intent.LockDay]. It counts for as long as that holds the intent.
func (i Intent) Reserve(r Reservation) error {
	return overwrite(i.Local(reservationFile), fmt.Sprint(r.Agents, " ", r.USD))
}

// LockDay keeps other drivers from starting agents until unlock is called, and returns what they have reserved.
func (i Intent) LockDay() (others Reservation, unlock func(), err error) {
	lock := flock.New(i.Abs(layout.Root + "/.aidlc-day.lock"))
	if err := lock.Lock(); err != nil {
		return others, nil, err
	}
	for _, other := range NotOver(i.Project) {
		var r Reservation
		if _, err := fmt.Sscan(readLine(other.Local(reservationFile)), &r.Agents, &r.USD); err == nil && r.Agents > 0 && other != i && other.Driven() {
			others.Agents += r.Agents
			others.USD += r.USD
		}
	}
	return others, func() { _ = lock.Close() }, nil
}
