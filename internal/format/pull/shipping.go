package pull

import (
	"encoding/json"
	"fmt"

	"github.com/conductor/conductor/internal/format/layout"
)

// ShippingFile is the file of a record that holds a [Shipping].
const ShippingFile = "shipping.json"

const shippingVersion = 1

// Shipping is how far an intent's approved code has got on its way out.
type Shipping struct {
	Version int     `json:"version"`
	Ticket  *Ticket `json:"ticket,omitempty"`
	// Base is the branch that the work began on, until the first push fixes the one that it is for.
	Base string `json:"base,omitempty"`
	// Pushed are the commits that the forge is known to have got. Pushing are noted before each push, which a crash may cut short.
	Pushed  Commits `json:"pushed,omitzero"`
	Pushing Commits `json:"pushing,omitzero"`
	Pull    *Ref    `json:"pull_request,omitempty"`
	// Due is true from a person's decision to ship until all of that is done. Draft is for the pull request that it opens.
	Due   bool `json:"due,omitempty"`
	Draft bool `json:"draft,omitempty"`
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

// HasOpenPull reports whether the intent's pull request was open when the forge was last asked.
func (s Shipping) HasOpenPull() bool { return s.Pull != nil && s.Pull.State == Open }

// UsesForge reports whether the intent has had to do with a forge, and not only with local commits.
func (s Shipping) UsesForge() bool { return s.Ticket != nil || s.Base != "" || s.Due || s.Pull != nil }

// String is the content of the file.
func (s Shipping) String() string {
	s.Version = shippingVersion
	data, _ := json.MarshalIndent(s, "", "  ") // It holds nothing that JSON cannot.
	return string(data) + "\n"
}
