package topology

// The verdicts of a review.
const (
	Ready    = "READY"
	NotReady = "NOT-READY"
)

// Report is the JSON that an agent may leave beside its files.
type Report struct {
	Summary   string     `json:"summary,omitempty"`
	Skip      string     `json:"skip,omitempty"`
	Blocked   string     `json:"blocked,omitempty"`
	Questions []Query    `json:"questions,omitempty"`
	Triage    []Triage   `json:"triage,omitempty"`
	Stances   []Stance   `json:"stances,omitempty"`
	Verdict   string     `json:"verdict,omitempty"`
	Findings  []string   `json:"findings,omitempty"`
	Learnings []Learning `json:"learnings,omitempty"`
	// Offers are the proofs as the report names them. An [Outcome] has them with their files.
	Offers   []Offer   `json:"-"`
	Disputes []Dispute `json:"disputes,omitempty"`
	// Winner is the letter of the attempt that the reviewer has chosen, in a [Compare] step.
	Winner string `json:"winner,omitempty"`
	// Same holds groups of dissents and questions, by their ids, that each make one point. Only the lead's count.
	Same [][]string `json:"same,omitempty"`
	// Overrules names the files in which the person's later words have called for a change to their own edit.
	Overrules []string `json:"overrules,omitempty"`
	// Answer is the lead's, in an [Explain] step.
	Answer string `json:"answer,omitempty"`
	// Commit is the message for all of the work's changes to the source.
	Commit string `json:"commit,omitempty"`
	// Replies answer the comments on a pull request.
	Replies []Reply `json:"replies,omitempty"`
}

// An Offer is a proof as a report names it. It backs a finding, given by its text, or an objection, given by its number from 1.
type Offer struct {
	Finding   string
	Objection int
	Files     []string
	Run       string
}

// Reply is what the lead tells the author of one comment.
type Reply struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Query is a question as an agent asks it.
type Query struct {
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	// Assumed is what the agent took the answer to be.
	Assumed string `json:"assumed,omitempty"`
	// Several is true if the options do not exclude each other.
	Several bool `json:"several,omitempty"`
}

// Triage is what the lead did with one dissent.
type Triage struct {
	ID string `json:"id"`
	// As is "accepted", "judgment" or "knowledge".
	As      string `json:"as"`
	Reason  string `json:"reason,omitempty"`
	Passage string `json:"passage,omitempty"`
}

// Stance is an objector's last word on one dissent.
type Stance struct {
	ID string `json:"id"`
	// Stance is "withdraw" or "maintain".
	Stance string `json:"stance"`
	Reason string `json:"reason,omitempty"`
}

// Learning is a rule that an agent proposes for later work.
type Learning struct {
	Text        string `json:"text"`
	Contradicts string `json:"contradicts,omitempty"`
}

// Objection is a dissent as its contribution file states it.
type Objection struct {
	Text string `json:"text"`
	// Class is "judgment", "knowledge" or empty.
	Class string `json:"class,omitempty"`
	// Unclear marks a position that could be read neither as agreement nor as objection.
	Unclear bool `json:"unclear,omitempty"`
}

// Outcome is a finished step.
type Outcome struct {
	Kind       Kind        `json:"kind"`
	Agent      string      `json:"agent"`
	Report     Report      `json:"report,omitzero"`
	Objections []Objection `json:"objections,omitempty"`
	// Proofs back some of the findings and objections. One that is unfit to run has its state and its problem already.
	Proofs []Proof `json:"proofs,omitempty"`
	// Evidence is what the step's edit really did; see [Ensemble.Weigh].
	Evidence Evidence `json:"evidence,omitzero"`
	// Unattended means that nobody can be asked, so the step's questions go to the gate and it does not run again.
	Unattended bool `json:"unattended,omitempty"`
	// ChangesSource is true if the step has left other code than it found.
	ChangesSource bool `json:"-"`
}
