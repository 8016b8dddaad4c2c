package gate

import (
	"testing"

	"github.com/conductor/conductor/topology"
)

func TestAPointOfSeveralAgentsCountsOnce(t *testing.T) {
	s := Summary{Dissents: []topology.Dissent{
		{ID: "ann-1", Group: "ann-1", Outcome: topology.Maintained},
		{ID: "bob-1", Group: "ann-1", Outcome: topology.Maintained},
		{ID: "bob-2", Outcome: topology.Maintained},
		{ID: "bob-3", Outcome: topology.Maintained, Proved: true},
		{ID: "cy-1", Outcome: topology.Accepted},
	}}
	if got := s.MaintainedPoints(); got != 2 {
		t.Errorf("got %d points, want 2", got)
	}
}
