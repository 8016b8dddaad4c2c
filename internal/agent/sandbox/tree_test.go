package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine makes a folder with granted/{file,secret,private/file,inner/}, other/file and a link to granted.
func machine(t *testing.T) string {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, file := range []string{"granted/file", "granted/secret", "granted/private/file", "granted/inner/file", "other/file"} {
		must(t, os.MkdirAll(filepath.Dir(top+"/"+file), 0o700))
		must(t, os.WriteFile(top+"/"+file, []byte(file), 0o600))
	}
	must(t, os.Symlink("granted", top+"/link"))
	return top
}

func TestTheTreeOfAPolicy(t *testing.T) {
	top := machine(t)
	at := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, top+"/"+name)
		}
		return paths
	}
	for want, p := range map[string]Policy{
		"--ro-bind granted granted":                                           {Read: at("granted/inner", "granted", "missing")},
		"--ro-bind granted granted --bind granted/inner granted/inner":        {Read: at("granted"), Write: at("granted/inner")},
		"--bind granted granted":                                              {Read: at("granted/inner"), Write: at("granted")},
		"--ro-bind granted granted --symlink granted link":                    {Read: at("link")},
		"--ro-bind other other":                                               {Read: at("other"), Hidden: at("granted")},
		"--ro-bind granted granted --ro-bind /dev/null granted/secret":        {Read: at("granted"), Hidden: at("link/secret")},
		"--overlay-src granted --tmp-overlay granted --tmpfs granted/private": {Mounts: []Mount{{At: top + "/granted", Layers: at("granted")}}, Hidden: at("granted/private")},
		"--bind other granted":                                                {Mounts: []Mount{{At: top + "/granted", Changes: top + "/other"}}, Hidden: at("granted/private")},
	} {
		got := strings.ReplaceAll(strings.Join(treeArgs(p), " "), top+"/", "")
		if got != "--proc /proc --dev /dev "+want+" --remount-ro /" {
			t.Errorf("got %s, and want %s", got, want)
		}
	}
}

func TestTheInnermostPathDecidesAccess(t *testing.T) {
	top := machine(t)
	p := Policy{Read: []string{top + "/link"}, Write: []string{top + "/granted/inner"}, Hidden: []string{top + "/granted/private"}}
	for file, want := range map[string]Access{"granted/file": Readable, "link/inner/new": Writable, "granted/private/file": Withheld, "other": Absent} {
		if got := p.Access(top + "/" + file); got != want {
			t.Errorf("%s: %d", file, got)
		}
	}
}
