package topology_test

import (
	"fmt"

	"github.com/conductor/conductor/topology"
)

// A mob in which a support objects, and a person rules.
func Example() {
	mob := topology.Start(topology.Stage{Mode: topology.Mob, Lead: "product", Supports: []string{"design", "quality"}})
	for !mob.Done() {
		for _, question := range mob.Questions() {
			fmt.Println("a person rules on", question.Dissent)
			mob.Answer(question.Key, topology.Answer{Choice: "B"})
		}
		for _, step := range mob.Steps() {
			fmt.Println(step.Agent, step.Kind, "reads", step.Contributions)
			outcome := topology.Outcome{Kind: step.Kind, Agent: step.Agent}
			if step.Agent == "quality" {
				outcome.Objections = []topology.Objection{{Text: "Ship less.", Class: "judgment"}}
			}
			mob.Apply(outcome)
		}
	}
	fmt.Println(mob.Dissents()[0].Reason)
	// Output:
	// product draft reads []
	// design contribute reads []
	// quality contribute reads []
	// product integrate reads [design quality]
	// a person rules on quality-1
	// product integrate reads [design quality]
	// The person ruled: B. Keep the draft
}
