package launch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	inAWhile = regexp.MustCompile(`(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?)+)`)
	span     = regexp.MustCompile(`(?i)([\d.]+) ?(ms|[dhms])`)
	atAClock = regexp.MustCompile(`(?i)(?:again at|resets(?: at)?) (\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	units    = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// liftsAt reads when a limit ends from "try again in 2h 5m" or "resets 3pm (Europe/Paris)".
// It is zero if the message does not say.
func liftsAt(message string, now time.Time) time.Time {
	if match := inAWhile.FindStringSubmatch(message); match != nil {
		return now.Add(parseWait(match[1]))
	}
	match := atAClock.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	hour, minute, half, zoneName := match[1], match[2], match[3], match[4]
	if zone, err := time.LoadLocation(zoneName); err == nil && zoneName != "" {
		now = now.In(zone)
	}
	clock, err := time.Parse("3:04pm", hour+":"+cmp.Or(minute, "00")+strings.ToLower(half))
	if err != nil {
		return time.Time{}
	}
	at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
	// A time that has only just passed still means today.
	if at.Before(now.Add(-5 * time.Minute)) {
		at = at.AddDate(0, 0, 1)
	}
	return at
}

// parseWait adds up words such as "2h 5m" or "1 day, 3 hours".
func parseWait(words string) (wait time.Duration) {
	for _, part := range span.FindAllStringSubmatch(words, -1) {
		amount, _ := strconv.ParseFloat(part[1], 64)
		unit := units[strings.ToLower(part[2])]
		wait += time.Duration(amount * float64(unit))
	}
	return wait
}
