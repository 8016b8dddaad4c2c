package topology

import (
	"fmt"
	"slices"
)

// The options of a consent, by their letters.
const (
	carryOut = "A"
	doNotAct = "B"
)

var consentOptions = []string{"Yes, carry it out once", "No, go to the gate without acting"}

// AskConsent asks a person whether to act on the plan. The ensemble calls it when a plan is ready.
// Call it after an act that did not finish, so that nothing acts twice unasked.
func (e *Ensemble) AskConsent() {
	e.rounds++
	e.todo = []round{{kind: pause}}
	e.questions = append(e.questions, &Question{
		Key: fmt.Sprintf("consent/%d", e.rounds), Topic: Consent, Agent: e.stage.Lead,
		Text:    "This stage changes the world outside the project. Carry out its plan now? Any words of yours have it revised first.",
		Options: slices.Clone(consentOptions),
		round:   e.rounds, open: true,
	})
}

func (e *Ensemble) answerConsent(answer Answer) {
	e.consented = true
	switch {
	case answer.Choice == doNotAct:
	case answer.Choice == carryOut && answer.Words == "":
		e.todo = append(e.todo, solo(Act, e.stage.Lead))
	default:
		// Words can be a condition, so even with a yes they change the plan, which is then shown again.
		e.Revise(answer.Words)
	}
}
