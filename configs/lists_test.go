package configs

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestEachListHasAReader(t *testing.T) {
	for _, key := range keysOf(reflect.TypeFor[Settings](), "") {
		if parts := strings.Split(key, keySeparator); kindOf(key) == reflect.Slice && listReaders[parts[len(parts)-1]] == nil {
			t.Error(key)
		}
	}
}

func TestReposKeepTheirNamesAndNoneIsNotAll(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for written, want := range map[string]string{"": "[]string(nil)", "repos: []": "[]string{}", "repos: API, my web": `[]string{"API", "my web"}`} {
		dir := t.TempDir()
		if err := os.WriteFile(dir+"/"+FileName, []byte(written), 0o600); err != nil {
			t.Fatal(err)
		}
		if s, err := Load(dir); err != nil || fmt.Sprintf("%#v", s.Repos) != want {
			t.Errorf("%q gives %#v, %v", written, s.Repos, err)
		}
	}
}
