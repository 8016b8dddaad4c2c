package process

// A Member is one living process.
type Member struct {
	PID, Parent, Group int
	Threads            int
	// Resident is in bytes, and counts what the process shares with others too.
	Resident int64
}

// Family lists all that descends from a process.
func Family(ancestor int) (family []Member) {
	children := map[int][]Member{}
	for _, m := range everyone() {
		children[m.Parent] = append(children[m.Parent], m)
	}
	family = children[ancestor]
	delete(children, ancestor)
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].PID]...)
		delete(children, family[i].PID)
	}
	return family
}
