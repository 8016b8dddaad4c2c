package bus

import (
	"cmp"
	"encoding/json"
	"unicode/utf8"
)

// File is a file of a view. In a shared list it has a Hash in place of Data.
type File struct {
	Path       string `json:"path"`
	Hash       string `json:"hash,omitempty"`
	Data       []byte `json:"data,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Link makes Data the target of a symbolic link.
	Link    bool `json:"link,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Original is the path of the granted file that a result's file has been moved from. Its Hash names that [LargeFile].
	// The conductor fills this in.
	Original string `json:"-"`
}

// wireFile adds the bytes of a path that is no UTF-8, which a JSON string cannot hold.
type wireFile struct {
	plainFile
	RawPath []byte `json:"raw_path,omitempty"`
}

type plainFile File

// MarshalJSON keeps any path as it is.
func (f File) MarshalJSON() ([]byte, error) {
	wire := wireFile{plainFile: plainFile(f)}
	if !utf8.ValidString(f.Path) {
		wire.RawPath = []byte(f.Path)
	}
	return json.Marshal(wire)
}

// UnmarshalJSON reads what [File.MarshalJSON] wrote.
func (f *File) UnmarshalJSON(data []byte) error {
	var wire wireFile
	err := json.Unmarshal(data, &wire)
	*f = File(wire.plainFile)
	f.Path = cmp.Or(string(wire.RawPath), f.Path)
	return err
}
