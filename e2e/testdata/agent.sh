# The scripted agent of the black-box tests. It notes all that it was given in $PROBE, and then does
# what the test's own cases say for stage[.unit].agent.step.attempt, or else plain good work.
step=$CONDUCTOR_STAGE${CONDUCTOR_UNIT:+.$CONDUCTOR_UNIT}.$CONDUCTOR_AGENT.$CONDUCTOR_STEP
n=1
while ! mkdir "$PROBE/$step.$n" 2>/dev/null; do n=$((n + 1)); done
seen=$PROBE/$step.$n
cat >"$seen/brief"
cp "$CONDUCTOR_TASK" "$seen/task"
find . -name .git -prune -o -type f -print | sort >"$seen/view"
find . -name .git -prune -o -type f -print | sort | xargs -r cat >"$seen/content"
echo "$step" >>"$PROBE/steps"
out=$(echo "$CONDUCTOR_OUTPUTS" | head -n 1)

report() { printf '%s' "$1" >"$CONDUCTOR_REPORT"; }
await() { while [ ! -e "$PROBE/$1" ]; do sleep 0.02; done; }
hold() { touch "$seen/held" && await "$1"; }
positions() {
  printf '**Collaborator:** %s\n\n## Contribution\nSecret of %s.\n\n## Positions\n' "$CONDUCTOR_AGENT" "$CONDUCTOR_AGENT" >"$out"
  printf -- '- %s\n' "$@" >>"$out"
}
work() {
  case $CONDUCTOR_STEP in
    contribute) positions 'AGREE: fine' ;;
    review) report '{"verdict": "READY"}' ;;
    reconsider | collate) ;;
    explain) report '{"answer": "It seemed best."}' ;;
    *) for file in $CONDUCTOR_OUTPUTS; do echo "## $CONDUCTOR_STEP by $CONDUCTOR_AGENT" >>"$file"; done ;;
  esac
}
# end_with adds a line to each file that does not end with it yet.
end_with() {
  line=$1
  shift
  for file; do [ "$(tail -n1 "$file" 2>/dev/null)" = "$line" ] || echo "$line" >>"$file"; done
}
code() { work && echo "$CONDUCTOR_STEP" >>"${CONDUCTOR_UNIT:-code}.txt"; }
