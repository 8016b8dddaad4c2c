package shell

import (
	"os/exec"
	"testing"
)

func TestACommandOfSeveralLinesFailsWithAnyOfThem(t *testing.T) {
	for command, passes := range map[string]bool{
		"true\ntrue\n":                                                          true,
		"false\ntrue":                                                           false,
		"false && true\ntrue":                                                   false,
		"true && false\ntrue":                                                   false,
		"! true\ntrue":                                                          false,
		"! true | true\ntrue":                                                   false,
		"true && ! true # why\n\ntrue":                                          false,
		"false || true\n! false":                                                true,
		"true &&\n  true\ntest a = \\\n a":                                      true,
		"for n in 1 2; do\n  test $n = 2\ndone":                                 false,
		"for n in 1 2; do\n  ! test $n = 1\ndone":                               false,
		"for n in 1 2; do\n  test $n = 2 && echo two\ndone":                     true,
		"if false; then\n  false\nfi\ntrue":                                     true,
		"! grep -q a <<END\nb\nEND\ngrep -q b <<END\nb\nEND\n":                  true,
		"! grep -q a <<END\na\nEND\ntrue":                                       false,
		"absent() {\n  ! true\n}\nif absent; then\n  false\nfi":                 true,
		"set +e\nfalse && true\ntest $? = 1":                                    true,
		"set +e\nfalse\nset -e\nfalse && true\ntrue":                            false,
		"if true; then false && true; fi\ntrue":                                 false,
		"for n in 1 2; do (test $n = 2) && echo ok; done\ntrue":                 false,
		"case a in a) false && true ;; esac\ntrue":                              false,
		"echo a | while read -r n; do false && true; done\ntrue":                false,
		"for n in 1 2; do\n  false && continue\n  false && found=1\ndone\ntrue": true,
		"false && true &\nwait":                                                 true,
		"if true\ntrue":                                                         false,
		"false; true":                                                           true,
	} {
		argv := Argv(command)
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); (err == nil) != passes {
			t.Errorf("%q runs as %q, and ends with %v: %s", command, argv, err, out)
		}
	}
}
