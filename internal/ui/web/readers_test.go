package web

import (
	"testing"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/conduct/driver/drivertest"
)

func TestOnlyAFewIntentsStayOpenAndNoneClosesInUse(t *testing.T) {
	dir, settings := drivertest.Project(t, drivertest.WritePlan)
	project, first := app.Project{Dir: dir, Settings: settings}, drivertest.Start(t, dir, settings).Intent
	var rs readers
	defer rs.closeIdle(0)
	must(t, rs.with(project, first, func(held *app.Intent) error {
		for range 2 * maxIdleReaders {
			must(t, rs.with(project, drivertest.Start(t, dir, settings).Intent, func(*app.Intent) error { return nil }))
		}
		return rs.with(project, first, func(again *app.Intent) error {
			if again != held {
				t.Error("an intent was closed while it was shown")
			}
			return nil
		})
	}))
	if len(rs.open) != maxIdleReaders {
		t.Errorf("%d intents are open", len(rs.open))
	}
}
