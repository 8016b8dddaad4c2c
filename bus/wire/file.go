package wire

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

func (f File) onWire() wireFile {
	sent := wireFile{plainFile: plainFile(f)}
	if !utf8.ValidString(f.Path) {
		sent.RawPath = []byte(f.Path)
	}
	return sent
}

// MarshalJSON keeps any path as it is.
func (f File) MarshalJSON() ([]byte, error) { return json.Marshal(f.onWire()) }

// Encode is [json.Marshal] without the two further copies of each output that [File.MarshalJSON] would cost.
func (r Result) Encode() []byte {
	sent := struct {
		Result
		Files []wireFile `json:"files,omitempty"`
	}{Result: r}
	for _, file := range r.Files {
		sent.Files = append(sent.Files, file.onWire())
	}
	payload, _ := json.Marshal(sent) // It holds nothing that JSON cannot.
	return payload
}

// UnmarshalJSON reads what [File.MarshalJSON] wrote.
func (f *File) UnmarshalJSON(data []byte) error {
	var sent wireFile
	err := json.Unmarshal(data, &sent)
	*f = File(sent.plainFile)
	f.Path = cmp.Or(string(sent.RawPath), f.Path)
	return err
}
