pack: pack
check: test -e core.txt
