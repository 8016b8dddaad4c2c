package pack

import (
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
)

// A keyword chooses a scope only where it says what kind of work is wanted. These few words of English tell that.
// In doubt it does not count, and the default scope holds.
var (
	negations = strings.Fields("not no never without dont nor avoid instead rather isnt")
	// makers start a request for something new.
	makers = strings.Fields("add build create implement make write design develop let allow enable support show")
	// joints end a phrase.
	joints = strings.Fields("a an the of for in on at to by with from into that which who when where so because if and or is are " +
		"was it its this these our my all up as after before since")
	// beforeAVerb may stand between the start of a clause and its verb.
	beforeAVerb = strings.Fields("please just now also and then can could would will you we i lets need want like to should must")
	// nouns are no verbs, even at the start: "bug tracker with search".
	nouns = strings.Fields("bug lab security training workshop vulnerability infrastructure")
	// kinds say what a product is to be, even before its name: "a prototype dashboard".
	kinds = []string{"prototype", "mvp", "poc", "proof of concept", "minimum viable"}
	// troubles keep the sense of the keyword before them: "a security hole".
	troubles = strings.Fields("hole holes issue issues flaw flaws problem problems advisory audit update updates")

	// prepositions put a keyword beside the point, as in "export results for training", unless it names a fault.
	prepositions = strings.Fields("for on about to of in with from")
	faults       = strings.Fields("bug broken vulnerability cve")

	httpMethod = lazy.MustCompile(`PATCH|(?i:patch (endpoint|request|method|route))`)
	unwanted   = lazy.MustCompile(`^(is not|are not|isnt|arent|not) (wanted|needed|required|necessary|allowed|enough|what)\b`)
	clauseEnd  = lazy.MustCompile(`[;,:!?()—。、]|\.(\s|$)|\s-+\s|\sbut\s`)
	letters    = lazy.MustCompile(`[a-z]+|[0-9]+`)
)

// A mention is one place where a request has a keyword, with the words around it in its clause.
type mention struct {
	keyword       string
	before, after []string
}

func wordsIn(clause string) []string {
	return letters().FindAllString(strings.NewReplacer("'", "", "’", "").Replace(clause), -1)
}

// findMeant returns where a request first means a keyword, or -1.
func (p *Pack) findMeant(request, keyword string) int {
	request = strings.ToLower(httpMethod().ReplaceAllString(request, "HTTP method"))
	makes := slices.Contains(makers, verbOf(wordsIn(request)))
	pattern := regexp.MustCompile(`(?:^|[^a-z0-9])(` + regexp.QuoteMeta(keyword) + `(?:s|es|ed|ing)?)(?:$|[^a-z0-9])`)
	for _, at := range pattern.FindAllStringSubmatchIndex(request, -1) {
		earlier := clauseEnd().Split(request[:at[2]], -1)
		m := mention{keyword, wordsIn(earlier[len(earlier)-1]), wordsIn(clauseEnd().Split(request[at[3]:], 2)[0])}
		switch {
		case m.negated():
		case slices.Contains(kinds, keyword) && !m.besideThePoint() && (m.inObject() || p.endsPhrase(m)),
			makes && len(earlier) == 1 && m.inObject() && p.endsPhrase(m),
			!makes && (m.isVerb() || keyword == "broken" || p.endsPhrase(m) && !m.besideThePoint()):
			return at[2]
		}
	}
	return -1
}

// verbOf returns the first word that could be a clause's verb.
func verbOf(words []string) string {
	if at := slices.IndexFunc(words, func(word string) bool { return !slices.Contains(beforeAVerb, word) }); at >= 0 {
		return words[at]
	}
	return ""
}

func anyOf(words, known []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(known, word) })
}

func (m mention) negated() bool {
	return anyOf(m.before[max(0, len(m.before)-4):], negations) || unwanted().MatchString(strings.Join(m.after, " "))
}

func (m mention) besideThePoint() bool {
	fromVerb := m.before[max(0, slices.Index(m.before, verbOf(m.before))):]
	return anyOf(fromVerb, prepositions) && !slices.Contains(faults, m.keyword)
}

func (m mention) isVerb() bool {
	follows := verbOf(m.before) == "" || slices.Contains([]string{"and", "then", "please"}, m.before[len(m.before)-1])
	return follows && !slices.Contains(nouns, m.keyword)
}

// inObject reports whether the keyword names what is to be made, as in "write a fix", and not in "add a button to report a bug".
func (m mention) inObject() bool {
	verb := verbOf(m.before)
	object := m.before[slices.Index(m.before, verb)+1:]
	if len(object) > 0 && slices.Contains([]string{"a", "an", "the"}, object[0]) {
		object = object[1:]
	}
	enables := slices.Contains([]string{"let", "allow", "enable", "show", "support"}, verb)
	return !enables && !anyOf(object, joints)
}

// endsPhrase reports whether the keyword is what its phrase is about, as in "a bug in login", and not in "a bug tracker".
func (p *Pack) endsPhrase(m mention) bool {
	if len(m.after) == 0 {
		return true
	}
	next := m.after[0]
	for _, scope := range p.Scopes {
		if slices.Contains(scope.Keywords, next) {
			return true
		}
	}
	return next[0] <= '9' || slices.Contains(joints, next) || slices.Contains(troubles, next)
}
