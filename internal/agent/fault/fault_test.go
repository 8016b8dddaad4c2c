package fault

import (
	"testing"
	"time"
)

var now = time.Date(2026, 12, 27, 12, 0, 0, 0, time.FixedZone("here", 2*3600))

func TestTexts(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		kind    Kind
		until   string
	}{
		{0, "Quota exceeded. Check your plan and billing details.", NoCredit, ""},
		{429, "You exceeded your current quota", NoCredit, ""},
		{0, "429 insufficient_quota", NoCredit, ""},
		{400, "Credit balance is too low", NoCredit, ""},
		{0, "To use Codex with your plan, upgrade to Plus", NoCredit, ""},
		{402, "no words", NoCredit, ""},

		{0, "You've hit your usage limit. Upgrade to Plus, or try again later.", Limit, ""},
		{0, "Upgrade to Pro, or try again at Dec 29th, 2026 9:08 AM.", Limit, "2026-12-29 07:08:00"},
		{400, "You will regain access on 2027-01-01 at 00:00 UTC.", Limit, "2027-01-01 00:00:00"},
		{0, "You've hit your weekly limit, resets Jan 2, 3pm (Europe/Paris)", Limit, "2027-01-02 14:00:00"},
		{0, "You are out of extra usage, resets 4pm (UTC)", Limit, "2026-12-27 16:00:00"},
		{0, "limit reached, resets 3:30am", Limit, "2026-12-28 01:30:00"},
		{0, "limit reached, try again at 11:58 AM", Limit, "2026-12-27 09:58:00"},
		{0, "rate limit; resets at 2026-12-28T01:02:03Z", Limit, "2026-12-28 01:02:03"},
		{0, "usage limit; try again in 1 day, 2 hours and 5 minutes", Limit, "2026-12-28 12:05:00"},
		{429, "You exceeded your current quota. Please retry in 20s.", Limit, "2026-12-27 10:00:20"},
		{0, "You exceeded your current quota: RESOURCE_EXHAUSTED", Limit, ""},
		{0, "status 429, or switch to another auth method", Limit, ""},
		{0, "The selected model is at capacity", Limit, ""},
		{0, "We're currently experiencing high demand", Limit, ""},
		{0, "The request was throttled by the service", Limit, ""},
		{403, "rate limit exceeded", Limit, ""},

		{503, "please sign in again", Outage, ""},
		{0, "unexpected status 502 Bad Gateway: quota", Outage, ""},
		{0, `[API Error: {"error":{"code":500}}]`, Outage, ""},
		{0, "retried 5 times Last error: 503 no", Outage, ""},
		{0, "connection reset", Outage, ""},
		{0, "stream disconnected before completion", Outage, ""},

		{401, "rate limit; try again in 5s", NoLogin, ""},
		{400, "API key not valid", NoLogin, ""},
		{0, "Not logged in. Run /login", NoLogin, ""},
		{0, "OAuth session expired", NoLogin, ""},
		{0, "Could not load AWS credentials", NoLogin, ""},
		{0, "Your access token could not be refreshed", NoLogin, ""},
		{0, "There's an issue with the selected model (x)", NoModel, ""},
		{404, "no words", NoModel, ""},

		{400, "the text about a rate limit is too long", Crash, ""},
		{0, "cannot access 3 files at line 500", Crash, ""},
	} {
		got, until := Judge(Report{Status: c.status, Message: c.message}, now), ""
		if !got.Until.IsZero() {
			until = got.Until.UTC().Format(time.DateTime)
		}
		if got.Kind != c.kind || until != c.until {
			t.Errorf("%d %q is %q until %q, not %q until %q", c.status, c.message, got.Kind, until, c.kind, c.until)
		}
	}
}

func TestAnEventOutranksStatusAndText(t *testing.T) {
	said := Report{Kind: Limit, Until: now.Add(time.Hour), Status: 401, Message: "out of credits; try again in 5s"}
	if got := Judge(said, now); got != said {
		t.Errorf("it became %+v", got)
	}
}
