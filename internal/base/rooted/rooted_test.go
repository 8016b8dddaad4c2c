package rooted

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (d *Dir, inside, outside string) {
	top := t.TempDir()
	inside, outside = top+"/inside", top+"/outside"
	must(t, os.Mkdir(inside, 0o700))
	must(t, os.Mkdir(outside, 0o700))
	must(t, os.WriteFile(outside+"/secret", []byte("secret"), 0o600))
	must(t, os.Symlink(outside, inside+"/absolute"))
	must(t, os.Symlink("../outside", inside+"/relative"))
	d, err := Open(inside)
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d, inside, outside
}

func TestNothingLeadsOut(t *testing.T) {
	d, _, outside := open(t)
	for _, way := range []string{"absolute", "relative", "../outside", outside} {
		_, readErr := d.Read(way+"/secret", 100)
		for call, err := range map[string]error{
			"Read":      readErr,
			"Write":     d.Write(way+"/secret", nil, 0o600, time.Now()),
			"MkdirAll":  d.MkdirAll(way+"/new/deep", 0o700),
			"Remove":    d.Remove(way + "/secret"),
			"RemoveAll": d.RemoveAll(way + "/secret"),
		} {
			if err == nil {
				t.Errorf("%s went through %s", call, way)
			}
		}
	}
	entries, _ := os.ReadDir(outside)
	if secret, _ := os.ReadFile(outside + "/secret"); len(entries) != 1 || string(secret) != "secret" {
		t.Errorf("the outside holds %v, and the secret is %q", entries, secret)
	}
}

func TestFilesComeAndGo(t *testing.T) {
	d, inside, _ := open(t)
	past := time.Unix(1e9, 0)
	must(t, d.MkdirAll("a/b/c", 0o700))
	must(t, d.Write("a/b/c/file", []byte("text"), 0o600, past))
	must(t, syscall.Mkfifo(inside+"/pipe", 0o600))
	data, err := d.Read("a/b/c/file", 4)
	if info, _ := d.Lstat("a/b/c/file"); err != nil || string(data) != "text" || !info.ModTime().Equal(past) {
		t.Errorf("read %q of %v: %v", data, info.ModTime(), err)
	}
	if _, err := d.Read("a/b/c/file", 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := d.Read("pipe", 4); err == nil {
		t.Error("a pipe was read")
	}
	if d.Remove("a") == nil || d.RemoveAll("a") != nil {
		t.Error("only RemoveAll may remove a full folder")
	}
	if _, err := d.Read("a/b/c/file", 4); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after its removal: %v", err)
	}
}
