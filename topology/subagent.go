package topology

// In a subagent stage the supports answer the lead's draft, and the lead works their answers in.
// A dissent that it does not accept goes straight to the gate.
var subagent = properties{mode: Subagent, opening: draftContributeIntegrate, supports: asContributors}

func draftContributeIntegrate(s Stage) []round {
	if len(s.Supports) == 0 {
		return draftAlone(s)
	}
	return []round{
		solo(Draft, s.Lead),
		{kind: Contribute, agents: s.Supports},
		{kind: pause},
		solo(Integrate, s.Lead),
	}
}
