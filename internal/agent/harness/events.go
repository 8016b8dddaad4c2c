package harness

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/agent/fault"
)

// Session takes what a CLI's output says about its run.
type Session interface {
	// Opened gives the id by which the session can be resumed.
	Opened(id string)
	// Doing reports what the agent says, and Using a call of one of its tools.
	Doing(words ...string)
	Using(words ...string)
	// Lacks reports MCP servers that have not started. With no names, the CLI has not said which.
	Lacks(servers ...string)
	// Count adds to what the session has used. Total replaces it, for a CLI whose figures go on after a resume.
	Count(Usage)
	Total(Usage)
	// Finish notes the CLI's result. A CLI that then hangs has still finished.
	Finish()
	// Suspect notes what an event says of an error that may follow.
	Suspect(fault.Report)
	// Fail notes an error, whatever the exit code turns out to be.
	Fail(fault.Report)
	// Abort is Fail for a CLI that would go on trying in vain.
	Abort(fault.Report)
	// Retrying notes an error of no known kind. Two in a row, which the CLI thinks worth trying again, are an outage.
	Retrying(fault.Report)
}

// Usage is what a CLI says that it has used. The cached tokens are among those in, and those of reasoning among those out.
type Usage struct {
	TokensIn, TokensOut, TokensCached, TokensReasoning int
	Model                                              string
	USD                                                *float64
}

// Plus returns the sum, with the later model.
func (u Usage) Plus(more Usage) Usage {
	sum := Usage{
		TokensIn: u.TokensIn + more.TokensIn, TokensOut: u.TokensOut + more.TokensOut,
		TokensCached: u.TokensCached + more.TokensCached, TokensReasoning: u.TokensReasoning + more.TokensReasoning,
		Model: cmp.Or(more.Model, u.Model), USD: cmp.Or(more.USD, u.USD),
	}
	if u.USD != nil && more.USD != nil {
		sum.USD = new(*u.USD + *more.USD)
	}
	return sum
}

// Minus returns what a total has gained since an earlier one.
func (u Usage) Minus(earlier Usage) Usage {
	u.TokensIn -= earlier.TokensIn
	u.TokensOut -= earlier.TokensOut
	u.TokensCached -= earlier.TokensCached
	u.TokensReasoning -= earlier.TokensReasoning
	if u.USD != nil && earlier.USD != nil {
		u.USD = new(max(*u.USD-*earlier.USD, 0))
	}
	return u
}

// Conversation is a session that a later attempt may go on with. Used is what has been counted of it so far.
type Conversation struct {
	ID   string
	Used Usage
}

// byModel adds up what each model has used, and names the one that has read the most.
func byModel(models map[string]Usage) (sum Usage) {
	main := ""
	for name, u := range models {
		sum = sum.Plus(u)
		if main == "" || u.TokensIn > models[main].TokensIn {
			main = name
		}
	}
	sum.Model = main
	return sum
}

// toolInput holds the arguments that say best what a tool call is about.
type toolInput struct {
	Command  string
	FilePath string `json:"file_path"`
	Path     string `json:"filePath"`
	Pattern  string
}

func (t toolInput) String() string {
	file := filepath.Base(cmp.Or(t.FilePath, t.Path))
	file = strings.TrimPrefix(file, ".") // The base of no path is a dot.
	return cmp.Or(t.Command, t.Pattern, file)
}
