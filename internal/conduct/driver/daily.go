package driver

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/record"
)

// dayShare is what the daily budget leaves to one driver, beside what others have reserved.
type dayShare struct {
	// agents is how many it may have under way. dollars is what those may spend together, and +Inf with no such limit.
	agents  int
	dollars float64
	// othersAgents are under way for other intents.
	othersAgents int
}

// underDailyBudget calls send while no other driver of the project can start an agent, and then reserves what this one has under way.
func (d *Driver) underDailyBudget(send func(dayShare) error) error {
	share, budget := dayShare{agents: math.MaxInt, dollars: math.Inf(1)}, d.engine.Budget()
	d.isDaySpent = false
	waits := slices.ContainsFunc(d.jobs, func(job *dueJob) bool { return job.runsAgent() && !job.sent })
	if !budget.IsDaily() || !waits && d.underWay() == d.reserved {
		return send(share)
	}
	if _, err := d.engine.Revision(); err != nil { // From here on, the audit has the cost of each step that has returned.
		return err
	}
	others, unlock, err := d.engine.LockDay()
	if err != nil {
		return err
	}
	defer unlock()
	spent := record.SpentInLastDay(d.scheduler.Project)
	allowance := spent.Allowance(budget.DailyDelegations, budget.DailyUSD)
	d.isDaySpent = allowance == 0
	share.agents = allowance - others.Agents
	share.othersAgents = others.Agents
	if budget.DailyUSD > 0 {
		share.dollars = budget.DailyUSD - spent.USD - others.USD
	}
	err = send(share)
	d.reserved = d.underWay()
	return errors.Join(err, d.engine.Reserve(d.reserved))
}

// underWay is what the agents that have been sent may spend.
func (d *Driver) underWay() (r record.Reservation) {
	for _, job := range d.jobs {
		if job.sent && job.runsAgent() {
			r.Agents++
			r.USD += job.BudgetUSD
		}
	}
	return r
}

// nextShare is how many of the day's dollars the next agent may spend: an equal part for each slot that has no agent.
func (s dayShare) nextShare(own record.Reservation, slots int) float64 {
	return (s.dollars - own.USD) / float64(max(slots-s.othersAgents-own.Agents, 1))
}

// hasDayReturned reports whether a driver that waits for the daily budget can go on. It looks once in a while, since that reads all audits.
func (d *Driver) hasDayReturned() bool {
	if !d.isDaySpent || time.Since(d.lookedAtDay) < 10*poll {
		return false
	}
	d.lookedAtDay = time.Now()
	return !record.IsDaySpent(d.scheduler.Project, d.engine.Budget())
}
