package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
)

// trouble is an error as a CLI reports it.
type trouble struct {
	status  int
	message string
}

var (
	noCredit  = regexp.MustCompile(`(?i)credit balance|insufficient[_ ](quota|balance|credits?|funds)|payment required|out of credits|billing_error`)
	noLogin   = regexp.MustCompile(`(?i)\b401\b|unauthori[sz]ed|unauthenticated|not logged in|/login|log ?in again|sign in again|(invalid|missing|incorrect) (x-)?api.key|api.key (is )?(not valid|missing)|authentication[_ ](required|failed|error)|auth method|must specify the \w+_KEY|token (has )?expired`)
	status429 = regexp.MustCompile(`\b429\b|RESOURCE_EXHAUSTED|quota increase`)
	limited   = regexp.MustCompile(`(?i)\b429\b|rate.?limit|usage limit|hit your .{0,20}limit|limit reached|too many requests|resource.exhausted|quota|overloaded`)
)

func (t *trouble) classify(cli *CLI, now time.Time) *bus.Failure {
	said := fmt.Sprintf("%s said: %s", cli.Name, text.Tail(t.message, maxTail))
	// The advice that comes with a 429 can speak of other ways to sign in.
	tooMany := t.status == http.StatusTooManyRequests || status429.MatchString(t.message)
	switch {
	case t.status == http.StatusPaymentRequired || noCredit.MatchString(t.message):
		return &bus.Failure{Cause: bus.Unusable, Message: said + "\nAdd credit to that account, or " + cli.Login}
	case t.status == http.StatusUnauthorized || t.status == http.StatusForbidden || !tooMany && noLogin.MatchString(t.message):
		return &bus.Failure{Cause: bus.Unusable, Message: said + "\nTo sign in, " + cli.Login}
	case tooMany || limited.MatchString(t.message):
		return &bus.Failure{Cause: bus.Limited, Message: said, Until: liftsAt(t.message, now)}
	}
	return &bus.Failure{Cause: bus.Crashed, Message: said}
}

var (
	inAWhile = regexp.MustCompile(`(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?)+)`)
	span     = regexp.MustCompile(`(?i)([\d.]+) ?(ms|[dhms])`)
	atAClock = regexp.MustCompile(`(?i)(?:again at|resets(?: at)?) (\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	units    = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// liftsAt reads when a limit ends from "try again in 2h 5m" or "resets 3pm (Europe/Paris)". It is zero if the message does not say.
func liftsAt(message string, now time.Time) time.Time {
	if match := inAWhile.FindStringSubmatch(message); match != nil {
		for _, part := range span.FindAllStringSubmatch(match[1], -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			now = now.Add(time.Duration(n * float64(units[strings.ToLower(part[2])])))
		}
		return now
	}
	match := atAClock.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	if zone, err := time.LoadLocation(match[4]); err == nil && match[4] != "" {
		now = now.In(zone)
	}
	clock, err := time.Parse("3:04pm", match[1]+":"+cmp.Or(match[2], "00")+strings.ToLower(match[3]))
	if err != nil {
		return time.Time{}
	}
	at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
	if at.Before(now.Add(-5 * time.Minute)) {
		at = at.AddDate(0, 0, 1)
	}
	return at
}
