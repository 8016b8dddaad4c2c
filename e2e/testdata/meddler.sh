# The scripted agent of the model-based test. It notes in its artifact which diary is that of its step.
. "$PROBE/meddle.sh"
brief=$(cat)
if [ "$CONDUCTOR_STAGE" = units ]; then
  printf '%s\n' '```yaml' 'units: [{name: core}, {name: a}, {name: b}]' '```' >"$CONDUCTOR_OUTPUTS"
  exit
fi
case $brief in *'for cats'*) intent=cats ;; *) intent=dogs ;; esac
n=1
while ! mkdir "$PROBE/$intent-$CONDUCTOR_STAGE$CONDUCTOR_UNIT$n" 2>/dev/null; do n=$((n + 1)); done
who=$intent-$CONDUCTOR_STAGE$CONDUCTOR_UNIT$n
diary=$PROBE/$who/diary
dice=$(echo "$SEED $who" | cksum | cut -d' ' -f1)
echo "diary $who" >>"$CONDUCTOR_OUTPUTS"

sources -exec grep -laE 'GITCRYPT|git-lfs|gbxra-' {} + | sed 's/^/unreadable /' >"$diary"
case $brief in *'Markers cannot show'* | *'changes to these files are gone'*) echo 'chose between two sides' >>"$diary" ;; esac
sources -exec sed -i -E '/^(<<<<<<<|=======|>>>>>>>)/d' {} +
sed -i -E '/^(<<<<<<<|=======|>>>>>>>)/d' .gitignore
case $brief in
  *'the two intents clash'*) rm -f "$intent.mark" ;;
  *) [ -z "${CLASH:-}" ] || [ "$CONDUCTOR_STEP" != draft ] || echo mark >"$intent.mark" ;;
esac
if [ "$CONDUCTOR_STEP" = draft ]; then
  meddle
  meddle
fi
if [ "$n" -gt 2 ]; then
  # Work that keeps coming back only adds a file, so that every stage comes to an end.
  next_token
  echo "$token" >"$who.md"
  echo "wrote $token" >>"$diary"
else
  one_of edit add
  "$chosen"
fi
