package mermaid

import (
	"os"
	"strings"
	"testing"
)

func TestAnotherScriptIsNotTaken(t *testing.T) {
	bin := t.TempDir()
	npm := "#!/bin/sh\nmkdir -p package/dist; echo 'alert(1)' >package/dist/mermaid.min.js; tar czf mermaid-" + Version() + ".tgz package\n"
	if err := os.WriteFile(bin+"/npm", []byte(npm), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if err := Fetch(t.Context(), Cache()); err == nil || !strings.Contains(err.Error(), "as it was published") || Find() != "" {
		t.Errorf("%v, and %q is found", err, Find())
	}
}
