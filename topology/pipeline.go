package topology

// In a pipeline each support takes over the artifacts from the agent before it.
var pipeline = properties{mode: Pipeline, opening: draftThenLinks, needsSupports: true, supports: asLinks}

func draftThenLinks(s Stage) []round {
	rounds := draftAlone(s)
	for _, support := range s.Supports {
		rounds = append(rounds, solo(Link, support))
	}
	return rounds
}
