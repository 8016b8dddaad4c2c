package topology

// In an inline stage the lead works alone, and also looks at the work as each support would.
var inline = properties{mode: Inline, opening: draftAlone, supports: asPersonas}

func draftAlone(s Stage) []round { return []round{solo(Draft, s.Lead)} }
