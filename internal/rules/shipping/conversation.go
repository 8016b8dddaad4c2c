package shipping

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
)

// Bounds on what a comment brings with it of its thread, and of its code.
const (
	mostEarlier    = 8
	longestEarlier = 4 << 10
	mostHunkLines  = 40
)

var (
	replyMark = lazy.MustCompile(`\n<!-- conductor:reply \w+ -->\s*\z`)
	replyFoot = lazy.MustCompile(`(?s)\s*<sub>As of [^\n]*</sub>\s*\z`)
	// praise matches a comment that asks for nothing.
	praise = lazy.MustCompile(`(?i)^([\s.,!/]|lgtm|ok(ay)?|fine|looks good( to me)?|thanks|thank you|nice|great|approved?|ship it|\+1|:\+1:|👍|🎉|🚀|✅)*$`)
	// slashCommand matches a line such as "/retest" or "/test e2e-aws", and no sentence that starts with a path.
	slashCommand = lazy.MustCompile(`^/[a-z][\w-]*$|^/(re)?(test|run|build|review|(un)?(assign|cc|label|hold)|lgtm|approve|kind|area|cherry-?pick|backport|azp|gemini|ok-to-test)( +\S+){1,2}$|` +
		`^(bors|jenkins),? (r[+-]|try|merge|retest this please|test this please)$|^(retest this please|ok to test|recheck)$`)
	addressed = lazy.MustCompile(`^@([\w.-]+)(?:\[bot])?[ ,:]+\S+( +\S+){0,3}$`)
	usualBots = lazy.MustCompile(`^(dependabot|renovate|mergify(io)?|coderabbitai|codex|claude|copilot|cursor|bors|rustbot|gitlab-bot|gitlabduo|pre-commit-ci)$`)
)

// NewComments are those that ask for something, in a wording that no round has had. Who wrote them is for [Audience.Sift] to weigh.
// A bot's edit does not count, since many rewrite one comment at each push.
func NewComments(all []pull.Comment, visits []*history.Visit) (fresh []pull.Comment) {
	had := map[string]pull.Comment{}
	for _, r := range rounds(visits) {
		for _, c := range r.Comments {
			had[c.Repo+" "+c.ID] = c
		}
	}
	for _, c := range all {
		earlier, wasHad := had[c.Repo+" "+c.ID]
		isKnown := wasHad && (c.Author.Bot || text.Squeeze(shown(earlier.Body)) == text.Squeeze(shown(c.Body)))
		if isKnown || c.Resolved || replyMark().MatchString(c.Body) || praise().MatchString(shown(c.Body)) {
			continue
		}
		if wasHad {
			c.Edits = earlier.Edits + 1
		}
		fresh = append(fresh, c)
	}
	return fresh
}

// An Audience is all who have spoken on a ticket or a pull request.
type Audience struct {
	// MayWrite has each of them.
	MayWrite map[pull.Author]bool
	// Bots are the names of those whose findings are work by themselves.
	Bots []string
}

func botName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "@"), "[bot]")
}

// lists reports whether the settings name an account as a bot. "ci[bot]" there does not stand for a person called ci.
func (a Audience) lists(author pull.Author) bool {
	return slices.ContainsFunc(a.Bots, func(name string) bool {
		return strings.EqualFold(strings.TrimPrefix(name, "@"), author.Name) || author.Bot && botName(name) == botName(author.Name)
	})
}

func (a Audience) trusts(author pull.Author) bool {
	return a.lists(author) || a.MayWrite[author] && !author.Bot
}

// isCommand reports whether a comment holds nothing but commands to bots.
func (a Audience) isCommand(c pull.Comment) bool {
	for line := range strings.Lines(strings.ToLower(shown(c.Body))) {
		line = strings.TrimSpace(line)
		to := addressed().FindStringSubmatch(line)
		if line != "" && !slashCommand().MatchString(line) && (to == nil || !a.isBot(to[1])) {
			return false
		}
	}
	return true
}

func (a Audience) isBot(name string) bool {
	for author := range a.MayWrite {
		if (author.Bot || a.lists(author)) && botName(author.Name) == name {
			return true
		}
	}
	return usualBots().MatchString(name)
}

// Sift returns the fresh comments that are work, each with what it follows among all. passedOver has a line for each of the others.
func (a Audience) Sift(fresh, all []pull.Comment) (work []pull.Comment, passedOver []string) {
	for _, c := range fresh {
		answers := slices.DeleteFunc(slices.Clone(all), func(other pull.Comment) bool {
			return c.Discussion == "" || other.Discussion != c.Discussion || !a.trusts(other.Author) || replyMark().MatchString(other.Body)
		})
		switch {
		case c.Author.Bot && !a.trusts(c.Author) && len(answers) > 0:
			// An answer brings the finding with it, unless it only agrees, and so is no work by itself.
			if !slices.ContainsFunc(answers, func(answer pull.Comment) bool { return !praise().MatchString(shown(answer.Body)) }) {
				work = append(work, c)
			}
		case c.Author.Bot && !a.trusts(c.Author):
			passedOver = append(passedOver, "Not taken, since it is a bot's; answer it, or list the bot under forge.bots: "+Listed(c))
		case !a.trusts(c.Author):
			passedOver = append(passedOver, "Not taken, since its author has no write access: "+Listed(c))
		case shown(c.Body) != "" && a.isCommand(c):
			passedOver = append(passedOver, "Not taken, since it is a command to a bot: "+Listed(c))
		default:
			c.Earlier = a.before(c, all, work)
			work = append(work, c)
		}
	}
	return work, passedOver
}

// before returns what a comment follows in its thread, but for what the round has already.
func (a Audience) before(c pull.Comment, all, taken []pull.Comment) (earlier []pull.Said) {
	for _, other := range all {
		if other.ID == c.ID {
			break
		}
		isTaken := slices.ContainsFunc(taken, func(t pull.Comment) bool { return t.ID == other.ID })
		answersBot := other.Author.Bot && (c.Discussion != "" || strings.Contains(strings.ToLower(c.Body), botName(other.Author.Name)))
		said := pull.Said{Author: other.Author.Name, ByLead: a.MayWrite[other.Author] && replyMark().MatchString(other.Body)}
		switch {
		case other.Discussion != c.Discussion || isTaken:
			continue
		case said.ByLead || a.trusts(other.Author) || answersBot:
			said.Body, _ = withoutMiddle(replyFoot().ReplaceAllString(shown(other.Body), ""), longestEarlier)
		case c.Discussion == "":
			continue
		}
		earlier = append(earlier, said)
	}
	if len(earlier) > mostEarlier {
		earlier = slices.Delete(earlier, 1, len(earlier)-mostEarlier+1) // The first says what it is all about.
	}
	return earlier
}

// WithCode gives a comment on some lines their code as its author saw it, and says whether the pull request still has that.
// then is its file at the comment's commit, and now at the pull request's head.
func WithCode(c pull.Comment, then, now string) pull.Comment {
	lines := strings.SplitAfter(then, "\n")
	if c.OldSide || c.Line < 1 || c.Line > len(lines) || then == "" {
		return c
	}
	first := min(cmp.Or(c.StartLine, c.Line), c.Line)
	c.Hunk = cmp.Or(c.Hunk, strings.Join(lines[max(first-4, 0):c.Line], ""))
	current := strings.SplitAfter(now, "\n")
	c.Outdated = c.Line > len(current) || !slices.Equal(lines[first-1:c.Line], current[first-1:c.Line])
	return c
}

// presentComment words one for the lead.
func presentComment(ref string, c pull.Comment) string {
	body, _ := withoutMiddle(shown(c.Body), longestComment)
	parts := []string{fmt.Sprintf("Comment %s, by %s%s:\n%s", ref, text.Squeeze(c.Author.Name), placeOf(c), text.Indent(body, "> "))}
	if c.Edits > 0 {
		parts = append(parts, "Its author has edited it since you answered it.")
	}
	if lines := suggestedLines(c); lines != "" {
		parts = append(parts, "That is a suggestion: exactly the text of its block is to replace "+text.Squeeze(c.File())+":"+lines+". An empty block removes them.")
	}
	if c.Outdated {
		parts = append(parts, "It is outdated: those lines have changed or moved since it was written, so find the place by its code.")
	}
	if hunk := strings.Split(strings.TrimRight(text.Visible(c.Hunk), "\n"), "\n"); c.Hunk != "" {
		parts = append(parts, "The code that it was written on:\n"+text.Indent(truncate(strings.Join(hunk[max(len(hunk)-mostHunkLines, 0):], "\n"), longestEarlier), "> "))
	}
	for _, said := range c.Earlier {
		switch who := text.Squeeze(said.Author); {
		case said.ByLead:
			parts = append(parts, "Earlier in its thread, you replied:\n"+text.Indent(said.Body, "> "))
		case said.Body == "":
			parts = append(parts, "Earlier in its thread, "+who+" wrote something that is left out, since they have no write access.")
		default:
			parts = append(parts, "Earlier in its thread, "+who+" wrote:\n"+text.Indent(said.Body, "> "))
		}
	}
	return strings.Join(parts, "\n")
}

// suggestion matches the label of a suggested change. GitLab's says how many lines above and below the comment's it takes in.
var suggestion = lazy.MustCompile(`^suggestion(?::-(\d+)\+(\d+))?$`)

// suggestedLines returns the lines that a comment's suggestion replaces, or "".
func suggestedLines(c pull.Comment) string {
	for _, label := range fenceLabels(shown(c.Body)) {
		switch match := suggestion().FindStringSubmatch(label); {
		case match == nil || c.Line == 0:
		case match[1] == "":
			return linesOf(c.StartLine, c.Line)
		default:
			above, _ := strconv.Atoi(match[1]) // The groups match only digits.
			below, _ := strconv.Atoi(match[2])
			return linesOf(max(c.Line-above, 1), c.Line+below)
		}
	}
	return ""
}
