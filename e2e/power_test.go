package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/e2e/powercut"
	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/record"
)

var (
	cutCount = flag.Int("cuts", 60, "how often TestPowerLoss cuts the power; with enough, it does so at every write")
	cutSeed  = flag.Uint64("cuts.seed", 1, "the seed of when it does, and of what the disk loses")
)

// finishedShare is how many cuts there are for each one after which the workflow is run to its end.
const finishedShare = 50

// toTheEnd plays the person until the workflow is complete. All that is in the file $1 has been acknowledged.
const toTheEnd = `exec >>"$1" 2>&1
set -- 'make a shop'
conductor status >/dev/null 2>&1 && set --
for turn in $(seq 20); do
  conductor run "$@" && exit
  [ $? = 3 ] || exit 1
  set --
  question=$(conductor status | sed -n 's/^Question \(Q[0-9]*\).*/\1/p' | head -n 1)
  if [ "$question" ]; then conductor answer "$question=A"; else conductor approve; fi
done
exit 1`

const (
	dissentingMob = `*.ann.contribute.*) positions 'OBJECT [knowledge]: it can time out' 'OBJECT [judgment]: too bold' ;;
*.reconsider.*) report '{"stances": [{"id": "ann-1", "stance": "maintain", "reason": "it can"}]}' ;;`
	rearranging = `build.*draft.*) code; part=${CONDUCTOR_UNIT:-core}; mkdir -p "new/$part"; mv "old/$part" "new/$part/run"; chmod +x "new/$part/run"
seq 900 >>"parts/$part"; ln -s run "new/$part/link" ;;`
	withParts = `mkdir parts old; for part in core a b; do seq 20 >parts/$part; echo $part >old/$part; done; `
)

func TestPowerLoss(t *testing.T) {
	t.Parallel()
	need(t, "strace")
	workflows := map[string]func(*testing.T) *project{
		"mob": func(t *testing.T) *project { return makeProject(t, dissentingMob, mob+", reviewer: judge", second) },
		"swarm": func(t *testing.T) *project {
			p := makeProject(t, graph("{name: core}, {name: a}, {name: b}")+rearranging, graphStage, boltStage).set("check: test -e core.txt")
			p.sh(withParts)
			return p
		},
		"train": func(t *testing.T) *project {
			units := graph("{name: core}, {name: a}, {name: b}, {name: c}, {name: d}")
			return makeProject(t, units+"build.*.draft.*) code ;;", graphStage, boltStage).set("check: test ! -e a.txt -a ! -e b.txt || sleep 0.3", "workers: 3")
		},
		"contest": func(t *testing.T) *project {
			p := makeProject(t, "build.*.draft.*) code ;;", coding).set("check: 'true'", "stages: {build: {attempts: 2}}")
			p.sh("git init -q; git add .; git commit -qm first")
			return p
		},
		"shipping": func(t *testing.T) *project { return makeHosted(t, forge.GitHub, "").set("land: pr") },
		"landing": func(t *testing.T) *project {
			p := makeProject(t, rearranging, coding, second)
			p.sh(withParts + "git init -q; git add .; git commit -qm first; echo mine >>app.txt")
			return p
		},
	}
	for name, lay := range workflows {
		t.Run(name, func(t *testing.T) {
			// A sandbox may show an agent its view at the project's own path.
			w := follow(lay(t).with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1", "CONDUCTOR_SANDBOX_MODE=off"))
			cuts := w.cuts(*cutCount / len(workflows))
			t.Logf("%d cuts, among %d writes and syncs", len(cuts), w.disk.Moments())
			for i, cut := range cuts {
				t.Run(fmt.Sprintf("%d-%d", cut.Moment, cut.Seed), func(t *testing.T) {
					t.Parallel()
					w.survives(t, cut)
					if i%finishedShare == 0 && name != "shipping" { // The forge does not go back in time with the disk.
						w.finishes(t, cut)
					}
				})
			}
		})
	}
}

// A watchedRun is a whole workflow on a disk that noted every write.
type watchedRun struct {
	*project
	disk     *powercut.Disk
	settings configs.Settings
	end      recovered
	// intact holds, for each moment, a function that returns what is recovered if the disk loses nothing.
	intact []func() (recovered, error)
}

// recovered is all that a cut must not change: what was accepted and decided, in order, and the files.
type recovered struct {
	events []string
	files  string
}

func (r recovered) String() string { return strings.Join(r.events, "\n") + "\n" + r.files }

func follow(p *project) *watchedRun {
	disk, err := powercut.New(p.dir)
	must(p.T, err)
	said, log := p.home+"/said", p.home+"/log"
	if p.command("strace", append(powercut.Strace(log), "sh", "-c", toTheEnd, "sh", said)...).start().code() != 0 {
		p.Fatal(p.read(said))
	}
	must(p.T, disk.Follow(strings.NewReader(p.read(log)), said))
	w := &watchedRun{project: p, disk: disk}
	w.settings, err = configs.Load(p.dir)
	must(p.T, err)
	w.settings.Harness, w.settings.Harnesses = "test", map[string]configs.Harness{"test": {Command: []string{"sh"}}}
	for moment := range disk.Moments() + 1 {
		w.intact = append(w.intact, sync.OnceValues(func() (recovered, error) { return w.recoverFrom(powercut.Cut{Moment: moment}) }))
	}

	// The disk has missed no write if it can make the real folder.
	whole := p.in(p.TempDir())
	must(p.T, disk.Restore(powercut.Cut{Moment: disk.Moments()}, whole.dir, bytes.Clone))
	p.sh("diff -r --no-dereference . " + whole.dir)
	equal(p.T, whole.checkout(), p.checkout())
	w.end, err = w.intact[disk.Moments()]()
	must(p.T, err)
	has(p.T, w.end.String(), "SUBAGENT_COMPLETED", "GATE_APPROVED", "WORKFLOW_COMPLETED")
	return w
}

// cuts goes through the moments in a seeded order, as often as it takes.
func (w *watchedRun) cuts(count int) (cuts []powercut.Cut) {
	random := rand.New(rand.NewPCG(*cutSeed, 0))
	losses := []float64{0.1, 0.5, 0.9, 1}
	for len(cuts) < count {
		for _, moment := range random.Perm(w.disk.Moments()) {
			cuts = append(cuts, powercut.Cut{Moment: moment + 1, Loss: losses[random.IntN(len(losses))], Seed: uint64(len(cuts))})
		}
	}
	return cuts[:count]
}

// survives holds that a cut leaves the project as it truly was at some time since the person was last told anything.
func (w *watchedRun) survives(t *testing.T, cut powercut.Cut) {
	got, err := w.recoverFrom(cut)
	must(t, err)
	equal(t, got.events, w.end.events[:min(len(got.events), len(w.end.events))])
	var want recovered
	for moment := cut.Moment; moment >= w.disk.LastSaid(cut.Moment); moment-- {
		want, err = w.intact[moment]()
		must(t, err)
		if want.String() == got.String() {
			return
		}
	}
	t.Fatalf("%+v:\n%s", cut, udiff.Unified("acknowledged", "recovered", want.String(), got.String()))
}

// finishes holds that the workflow can be run from a cut to the end that it had without one.
func (w *watchedRun) finishes(t *testing.T, cut powercut.Cut) {
	p := w.in(t.TempDir())
	p.T = t
	must(t, w.boot(cut, p.dir))
	said := t.TempDir() + "/said"
	if p.command("sh", "-c", toTheEnd, "sh", said).start().code() != 0 {
		t.Fatal(p.read(said))
	}
	got, err := w.recoverIn(p.dir)
	must(t, err)
	// Agents that run at once may finish in another order.
	equal(t, slices.Sorted(slices.Values(got.events)), slices.Sorted(slices.Values(w.end.events)))
	equal(t, p.checkout(), w.checkout())
}

// boot makes a folder as the machine finds it when it has started again.
func (w *watchedRun) boot(cut powercut.Cut, dir string) error {
	thisBoot := []byte(durable.Boot())
	lastBoot := bytes.Repeat([]byte("0"), len(thisBoot))
	if err := w.disk.Restore(cut, dir, func(content []byte) []byte { return bytes.ReplaceAll(content, thisBoot, lastBoot) }); err != nil {
		return err
	}
	before := durable.BootTime().Add(-time.Minute)
	return filepath.WalkDir(dir, func(file string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(file, ".lock") {
			return os.Chtimes(file, before, before)
		}
		return err
	})
}

func (w *watchedRun) recoverFrom(cut powercut.Cut) (recovered, error) {
	dir, err := os.MkdirTemp(w.home, "cut-")
	if err != nil {
		return recovered{}, err
	}
	defer os.RemoveAll(dir)
	if err := w.boot(cut, dir); err != nil {
		return recovered{}, err
	}
	return w.recoverIn(dir)
}

// recoverIn does what `conductor run` does, up to the point where it would start an agent.
func (w *watchedRun) recoverIn(dir string) (r recovered, err error) {
	if len(record.List(dir)) == 0 {
		return recovered{events: []string{}}, checkObjects(dir)
	}
	intent, err := record.Find(dir, "")
	if err != nil {
		return r, err
	}
	e, err := engine.Open(intent, w.settings)
	if err != nil {
		return r, err
	}
	defer e.Close()
	if err := e.StartSession(); err != nil {
		return r, err
	}
	if _, err := e.Advance(nil, 4, func(string) bool { return false }); err != nil {
		return r, err
	}
	err = e.Read(func(rec *record.Record) error {
		if breaks, err := rec.Verify(); err != nil || breaks != nil {
			return errors.Join(err, errors.New(strings.Join(breaks, "\n")))
		}
		r.events, err = eventsIn(rec)
		return err
	})
	if err == nil {
		r.files, err = filesIn(dir)
	}
	return r, errors.Join(err, checkObjects(dir))
}

func eventsIn(r *record.Record) ([]string, error) {
	entries, _, err := r.History()
	events := []string{}
	for _, e := range entries {
		if counted.MatchString(string(e.Event)) {
			events = append(events, strings.Join([]string{string(e.Event), e.Get("Stage"), e.Get("Unit"), strings.TrimPrefix(e.Get("Bolt slug"), r.Name), e.Get("Agent Type"), e.Get("Step")}, " "))
		}
	}
	return events, err
}

var (
	counted   = regexp.MustCompile(`^(SUBAGENT|STAGE|WORKFLOW)_COMPLETED|GATE_APPROVED|QUESTION_ANSWERED|WORKTREE_MERGED`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`)
	// The audit and its facts are checked by their hashes. The others belong to git, or to one machine.
	uncompared = regexp.MustCompile(`/(audit|steps|\.git|\.gitignore[^/]*|\.aidlc-[^/]*)$`)
)

// filesIn prints the code and the record.
func filesIn(dir string) (string, error) {
	var all strings.Builder
	err := filepath.WalkDir(dir, func(file string, d os.DirEntry, err error) error {
		switch skipped := uncompared.MatchString(file); {
		case err == nil && d.IsDir() && skipped:
			return filepath.SkipDir
		case err != nil || d.IsDir() || skipped:
			return err
		}
		info, err := d.Info()
		content, _ := os.ReadFile(file) // A link may lead nowhere.
		if err == nil {
			fmt.Fprintf(&all, "== %s %v\n%s\n", file[len(dir):], info.Mode()&(os.ModeSymlink|0o100), timestamp.ReplaceAll(content, nil))
		}
		return err
	})
	return all.String(), err
}

// checkObjects holds that git has all that a ref leads to, and no object that is damaged.
func checkObjects(dir string) error {
	if !stamp.Of(dir + "/.git").Exists() {
		return nil
	}
	if out, err := exec.Command("git", "--git-dir", dir+"/.git", "fsck", "--no-dangling").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
