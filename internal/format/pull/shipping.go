package pull

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/format/layout"
)

// ShippingFile is the file of a record that holds a [Shipping].
const ShippingFile = "shipping.json"

const shippingVersion = 1

// Shipping is how far an intent's approved code has got on its way out.
type Shipping struct {
	Version int     `json:"version"`
	Ticket  *Ticket `json:"ticket,omitempty"`
	// Stranger is the author of the ticket, or of the pull request under review, if they had no write access.
	Stranger string `json:"stranger,omitempty"`
	Terms
	// Later is what has become of the ticket's words since they were taken. No agent reads it.
	Later string `json:"ticket_later,omitempty"`
	// MergesMet is how many of the project's intents had been merged when the work last met its base.
	MergesMet int `json:"merges_met,omitempty"`
	// Withheld says why the work at the gate is on no draft pull request.
	Withheld string `json:"withheld,omitempty"`
	// Clashes are the other tickets whose work does not go together with this.
	Clashes []Clash `json:"clashes,omitempty"`
	// Progress is that in the project's own repository, and Repos holds that in each other one, by its folder.
	Progress
	Repos map[string]*Progress `json:"repos,omitempty"`
	// Order has the folders of several repositories in the order in which to merge. The project's own has the empty one.
	Order []string `json:"order,omitempty"`
	// Due is true from a person's decision to ship until all of that is done. The Options are those of that decision.
	Due bool `json:"due,omitempty"`
	Options
}

// Terms are those on which a ticket was taken. They never change.
type Terms struct {
	// IsBound is true if the work is for a pull request, whatever the setting land says.
	IsBound bool `json:"bound,omitempty"`
	// IsUnattended is true if the ticket was handed over, so that nobody is there to be asked.
	IsUnattended bool `json:"unattended,omitempty"`
	// Taken is the moment as of which the ticket was read: when it got its label, or else when its intent began.
	Taken time.Time `json:"taken,omitzero"`
	// Wording is a digest of the ticket's title and text, as they were taken.
	Wording string `json:"ticket_wording,omitempty"`
}

// A Clash names the work on another ticket.
type Clash struct {
	Intent string `json:"intent"`
	Ticket int    `json:"ticket"`
	// Files are those in which the two conflict. With none, they merge, and the check fails on the result.
	Files []string `json:"files,omitempty"`
}

// A Shown is an open gate as its draft pull request shows it.
type Shown struct {
	// Only a verdict on the commit Head can close the gate. Gate is empty while a push is under way.
	Gate string `json:"gate,omitempty"`
	Head string `json:"head,omitempty"`
	// Spent are the ids of the verdicts that were given before, or on anything else.
	Spent []string `json:"spent,omitempty"`
}

// Options say how a person wants code to be committed or shipped.
type Options struct {
	// Draft is for the pull requests that are opened.
	Draft bool `json:"draft,omitempty"`
	// Branch names the branch of a new pull request, in place of the template of the settings.
	Branch string `json:"new_branch,omitempty"`
	// WithMine includes those of the person's own changes that the work cannot be parted from.
	WithMine bool `json:"with_mine,omitempty"`
	// AsIs pushes code on which the check fails.
	AsIs bool `json:"as_is,omitempty"`
	// Into names the base of a new pull request in the project's own repository.
	Into string `json:"new_base,omitempty"`
}

// With returns the options with those added that a later decision gives. One that names another branch must say WithMine anew.
func (o Options) With(later Options) Options {
	branch := cmp.Or(later.Branch, o.Branch)
	return Options{
		Draft: o.Draft || later.Draft, Branch: branch, WithMine: later.WithMine || o.WithMine && branch == o.Branch,
		AsIs: o.AsIs || later.AsIs, Into: cmp.Or(later.Into, o.Into),
	}
}

// Target is where a pull request goes.
type Target struct {
	// Base is the branch that the work began on, until the first push fixes the one that it is for.
	Base        string `json:"base,omitempty"`
	BaseIsNamed bool   `json:"base_is_named,omitempty"`
	// Repository is the path of the one that has the base, and Fork that of the one that gets the branch, if it is another.
	// They are what the forge said when the intent began, until the first push fixes the fork.
	Repository string `json:"repository,omitempty"`
	Fork       string `json:"fork,omitempty"`
}

// Progress is how far the code of one repository has got.
type Progress struct {
	Target
	// Red is the last source that was not pushed since the check fails on it.
	Red string `json:"red,omitempty"`
	// Rejected is the last push that the forge or a hook has refused. Only a person has the same source pushed again.
	Rejected Rejection `json:"rejected,omitzero"`
	// Pushed are the commits that the forge is known to have got. Pushing are noted before each push, which a crash may cut short.
	Pushed  Commits `json:"pushed,omitzero"`
	Pushing Commits `json:"pushing,omitzero"`
	Pull    *Ref    `json:"pull_request,omitempty"`
	// Shown is set from the first push of work that nobody has approved, until its approval has been carried out.
	Shown *Shown `json:"shown,omitempty"`
	// Heard are the ids of the comments that have reached the lead with a rejection.
	Heard []string `json:"heard,omitempty"`
	// Answered are the ids of the comments that have their reply.
	Answered []string `json:"answered,omitempty"`
	// Local holds what each `conductor commit` has made, the latest last.
	Local []Commits `json:"local,omitempty"`
}

// Commits end in Head. Holds counts, for each visit of a stage, the approved pieces of its work that they have.
type Commits struct {
	Branch string         `json:"branch,omitempty"`
	Head   string         `json:"head,omitempty"`
	Holds  map[string]int `json:"holds,omitempty"`
	// Points has the commit at which each submodule was last pointed, by its path.
	Points map[string]string `json:"points,omitempty"`
	// Check is how the check has ended on Head, if that is not the code which was approved.
	Check Outcome `json:"check,omitempty"`
}

// A Rejection is the source of a push, and why it was refused.
type Rejection struct {
	Source string `json:"source"`
	Why    string `json:"why"`
}

// An Outcome is that of a check, and is empty if none has run.
type Outcome string

// The outcomes.
const (
	Green Outcome = "green"
	Red   Outcome = "red"
)

// In returns the progress in the repository in a folder, to read or to change.
func (s *Shipping) In(folder string) *Progress {
	if folder == "" {
		return &s.Progress
	}
	if s.Repos == nil {
		s.Repos = map[string]*Progress{}
	}
	if s.Repos[folder] == nil {
		s.Repos[folder] = &Progress{}
	}
	return s.Repos[folder]
}

// Placed is a pull request, with the folder of its repository. That of the project's own is ".".
type Placed struct {
	Repo string `json:"repo"`
	Ref
}

// Pulls lists the intent's pull requests in the order in which to merge them.
func (s Shipping) Pulls() (pulls []Placed) {
	folders := s.Order
	if folders == nil {
		folders = []string{""}
	}
	for _, folder := range folders {
		if ref := s.In(folder).Pull; ref != nil {
			pulls = append(pulls, Placed{cmp.Or(folder, "."), *ref})
		}
	}
	return pulls
}

// OpenPulls are those that were open when the forge was last asked.
func (s Shipping) OpenPulls() []Placed {
	return slices.DeleteFunc(s.Pulls(), func(p Placed) bool { return p.State != Open })
}

// ShownGate returns the id of the gate that a draft pull request shows, or "". isDraft is true if one holds work that is not approved.
func (s Shipping) ShownGate() (id string, isDraft bool) {
	for _, p := range append(slices.Collect(maps.Values(s.Repos)), &s.Progress) {
		if p != nil && p.Shown != nil {
			return p.Shown.Gate, true
		}
	}
	return "", false
}

// IsMerged reports whether the intent has pull requests, and all of them are merged.
func (s Shipping) IsMerged() bool {
	return s.Next() != nil && !slices.ContainsFunc(s.Pulls(), func(p Placed) bool { return p.State != Merged })
}

// HasEnded reports whether the intent has pull requests, and none of them is open.
func (s Shipping) HasEnded() bool { return s.Next() != nil && s.Next().State != Open }

// Next is the first pull request that is open, or else the last. It is nil if there is none.
func (s Shipping) Next() *Ref {
	if open := s.OpenPulls(); len(open) > 0 {
		return &open[0].Ref
	}
	if all := s.Pulls(); len(all) > 0 {
		return &all[len(all)-1].Ref
	}
	return nil
}

// Read returns an intent's shipping, which is empty if there was none.
func Read(folder layout.Folder) (Shipping, error) {
	content, exists := folder.Read(folder.Dir() + "/" + ShippingFile)
	if !exists {
		return Shipping{}, nil
	}
	return Parse(folder.Paths, content)
}

// Parse reads the content of an intent's file.
func Parse(intent layout.Paths, content string) (s Shipping, err error) {
	file := intent.Dir() + "/" + ShippingFile
	if err := json.Unmarshal([]byte(content), &s); err != nil {
		return Shipping{}, fmt.Errorf("%s: %w; restore the file from git, or resolve its merge conflict", file, err)
	}
	if s.Version > shippingVersion {
		return Shipping{}, fmt.Errorf("%s has format %d, from a newer Conductor; upgrade this one", file, s.Version)
	}
	return s, nil
}

// UsesForge reports whether the intent has had to do with a forge, and not only with local commits.
func (s Shipping) UsesForge() bool {
	hasBase := func(p *Progress) bool { return p != nil && p.Base != "" }
	return s.Ticket != nil || s.Base != "" || s.Due || s.Next() != nil || slices.ContainsFunc(slices.Collect(maps.Values(s.Repos)), hasBase)
}

// String is the content of the file.
func (s Shipping) String() string {
	s.Version = shippingVersion
	data, _ := json.MarshalIndent(s, "", "  ") // It holds nothing that JSON cannot.
	return string(data) + "\n"
}
