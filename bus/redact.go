package bus

// Redact passes all the words of a result through a function that takes secrets out. It leaves the changes to the source.
func (r *Result) Redact(redact func(string) string) {
	inBytes := func(data []byte) []byte {
		if clean := redact(string(data)); clean != string(data) {
			return []byte(clean)
		}
		return data
	}
	inAll := func(list []string) {
		for i := range list {
			list[i] = redact(list[i])
		}
	}
	for _, files := range [][]File{r.Files, r.Ignored} {
		for i := range files {
			files[i].Data = inBytes(files[i].Data)
		}
	}
	for i := range r.Ignored {
		r.Ignored[i].Path = redact(r.Ignored[i].Path)
	}
	for i := range r.Runs {
		r.Runs[i].Output = redact(r.Runs[i].Output)
	}
	for i := range r.Stranded {
		left := &r.Stranded[i]
		left.Place, left.Patch = redact(left.Place), inBytes(left.Patch)
		inAll(left.Files)
	}
	if r.Failure != nil {
		r.Failure.Message = redact(r.Failure.Message)
	}
	inAll(r.Dropped)
	inAll(r.Refused)
	r.Report, r.Transcript, r.Usage.Model = inBytes(r.Report), redact(r.Transcript), redact(r.Usage.Model)
}
