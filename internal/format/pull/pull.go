// Package pull holds what is exchanged with a forge, in one form for all of them, and what a record keeps of that.
package pull

import (
	"fmt"
	"strconv"
	"time"
)

// The states of a pull request.
const (
	Open   = "open"
	Closed = "closed"
	Merged = "merged"
)

// The variables in which a person gives their token for each kind of forge.
const (
	GitHubToken           = "GH_TOKEN"
	GitHubEnterpriseToken = "GH_ENTERPRISE_TOKEN"
	GitLabToken           = "GITLAB_TOKEN"
	GiteaToken            = "GITEA_TOKEN"
)

// TokenVariables are all variables that may hold a token for a forge, with the other names that gh reads.
var TokenVariables = []string{
	GitHubToken, "GITHUB_TOKEN", GitHubEnterpriseToken, "GITHUB_ENTERPRISE_TOKEN", GitLabToken, GiteaToken,
}

// Author is an account on a forge.
type Author struct {
	Name string `json:"name"`
	ID   int64  `json:"id,omitempty"`
	// Bot is true for the account of a program.
	Bot bool `json:"bot,omitempty"`
	// Insider is true if the forge says, beside their words, that they belong to the repository or to its organisation.
	Insider bool `json:"-"`
}

// Repository is what a forge says of one.
type Repository struct {
	// Parent is the path of the repository of which it is a fork, or empty.
	Parent string
	// MayPush is false if the token's owner may only read it.
	MayPush bool
}

// An Attachment is a file that someone has uploaded to a forge.
type Attachment struct {
	Name, URL string
	// Added is set for one that the forge lists beside a ticket.
	Added time.Time
}

// Ticket is an issue with its comments, oldest first.
type Ticket struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Title  string `json:"title"`
	// Repo is the folder of its repository, and empty for the project's own.
	Repo     string    `json:"repo,omitempty"`
	Closed   bool      `json:"-"`
	Body     string    `json:"-"`
	Author   Author    `json:"-"`
	Comments []Comment `json:"-"`
	// Attachments are those that the forge lists beside the text, which need not link to them.
	Attachments []Attachment `json:"-"`
}

// Name is the ticket as --issue takes it, such as #7 or api#7.
func (t Ticket) Name() string { return fmt.Sprint(t.Repo, "#", t.Number) }

// Comment is on a ticket, on a pull request or, if it has a Path, on a line of its code.
type Comment struct {
	// ID is unique among all comments of one pull request.
	ID     string `json:"id"`
	Author Author `json:"author"`
	Body   string `json:"body"`
	URL    string `json:"url,omitempty"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	// StartLine is the first of several lines, of which Line is the last.
	StartLine int `json:"start_line,omitempty"`
	// Hunk is the code that its author saw, down to Line. Outdated is true if those lines have changed since Commit, which they saw.
	Hunk     string `json:"hunk,omitempty"`
	Outdated bool   `json:"outdated,omitempty"`
	Commit   string `json:"-"`
	// OldSide is true if Line counts in the file as it was before the change.
	OldSide bool `json:"old_side,omitempty"`
	// Thread is what the forge needs to put a reply under the comment. Without it, a reply stands by itself.
	Thread string `json:"thread,omitempty"`
	// Discussion is the same for all comments of one thread, and empty for those of the conversation at large.
	Discussion string `json:"-"`
	// Earlier is what it follows in its thread, oldest first.
	Earlier []Said `json:"earlier,omitempty"`
	// Edits counts the earlier wordings of it that rounds have had.
	Edits int `json:"edits,omitempty"`
	// Resolved is also true if its review was dismissed.
	Resolved    bool         `json:"-"`
	Attachments []Attachment `json:"-"`
	// Changed is when a comment on a ticket was written, or last edited.
	Changed time.Time `json:"-"`
	// Repo is the folder of its repository, and empty for the project's own.
	Repo string `json:"repo,omitempty"`
}

// Said is an earlier comment of a thread. Its Body is empty if no agent may read it.
type Said struct {
	Author string `json:"author"`
	Body   string `json:"body,omitempty"`
	// ByLead is true for a reply that Conductor has posted.
	ByLead bool `json:"by_lead,omitempty"`
}

// Key tells the comment, in this wording, from all others of its pull request.
func (c Comment) Key() string {
	if c.Edits == 0 {
		return c.ID
	}
	return c.ID + "/" + strconv.Itoa(c.Edits)
}

// File is the project's path of the file that the comment is on, or "".
func (c Comment) File() string {
	if c.Path == "" || c.Repo == "" {
		return c.Path
	}
	return c.Repo + "/" + c.Path
}

// Ref names a pull request, with its state when the forge was last asked.
type Ref struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, closed or merged.
	State string `json:"state"`
}

// Request is a pull request, which GitLab calls a merge request.
type Request struct {
	Ref
	Title, Body  string
	Branch, Base string
	Draft        bool
	// FromFork is true if another repository has its branch.
	FromFork bool
	Author   Author
	// Head is its latest commit.
	Head string
	// MergedBy is known only of one that was asked for by its number.
	MergedBy Author
}

// Failure is a check of the forge's that has failed on a commit.
type Failure struct {
	// Repo is the folder of its repository, and empty for the project's own.
	Repo        string `json:"repo,omitempty"`
	Commit      string `json:"commit"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	URL         string `json:"url,omitempty"`
	// Job is set if the forge itself may have run the check, and so may have its log.
	// JobProject is GitLab's id of the project that has run it, which may be a fork.
	Job, JobProject int64  `json:"-"`
	Log             string `json:"-"`
}
