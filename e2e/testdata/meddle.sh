# Seeded changes to the source in the current folder, for a person or an agent to make.
#
# Whoever writes anything writes a token that occurs nowhere else, so that a test can follow every piece of work.
# $who starts each token, $dice holds the seed, and what was done is added to the file $diary.
export LC_ALL=C
written=0

roll() {
  dice=$(((dice * 1103515245 + 12345) % 2147483648))
  rolled=$((dice / 65536 % $1))
}

one_of() {
  roll $#
  shift "$rolled"
  chosen=$1
}

sources() {
  find . \( -name .git -o -name aidlc -o -name pack \) -prune -o -type f \( -name '*.md' -o -name '*.sql' \) "$@"
}

any_file() {
  list=$(sources -print | sort)
  [ -n "$list" ] || return 1
  roll "$(printf '%s\n' "$list" | wc -l)"
  file=$(printf '%s\n' "$list" | sed -n "$((rolled + 1))p")
}

next_token() {
  written=$((written + 1))
  token=token-$who-$written.
}

# new_name KIND chooses a path that is free. Files of the kind sql go through the repository's filter.
new_name() {
  next_token
  one_of . src src lib lib/deep gen
  [ -L "${chosen%%/*}" ] && chosen=.
  folder=$chosen
  # $REPOS names the folders of any other repositories.
  if [ -n "${REPOS:-}" ]; then
    one_of . $REPOS
    [ "$chosen" = . ] || folder=$chosen/$folder
  fi
  one_of plain plain plain 'release notes 2' "$(printf 'caf\351')"
  name="$folder/$who-$written $chosen.$1"
  mkdir -p "$folder"
}

add() {
  one_of md sql
  new_name "$chosen"
  { echo "$token"; seq 12 | sed "s/.*/line & of $who-$written/"; } >"$name"
  echo "wrote $token" >>"$diary"
}

edit() {
  any_file || return 0
  next_token
  one_of 1 4 8 12
  # The new line ends as the file's others do.
  sed -i "/^line $chosen of/{p;s/^[^\r]*/$token/}" "$file"
  if grep -qF "$token" "$file"; then echo "wrote $token" >>"$diary"; fi
}

# edit_after LINE writes a token after that line, in whichever file has it.
edit_after() {
  next_token
  sources -exec sed -i "/^$1\r\?\$/{p;s/^[^\r]*/$token/}" {} +
}

delete() {
  any_file || return 0
  grep -o 'token-[^.]*\.' "$file" | sed 's/^/deleted /' >>"$diary"
  rm "$file"
}

rename() {
  any_file || return 0
  new_name "${file##*.}"
  mv "$file" "$name"
}

flip_mode() {
  any_file || return 0
  if [ -x "$file" ]; then chmod -x "$file"; else chmod +x "$file"; fi
}

rename_folder() {
  one_of src lib
  if [ -d "$chosen" ] && [ ! -L "$chosen" ] && [ ! -e "moved-$who" ]; then mv "$chosen" "moved-$who"; else return 1; fi
}

link_folder() { rename_folder && ln -s "moved-$who" "$chosen"; }

flip_ignore_rule() {
  if grep -q '^gen/' .gitignore; then sed -i '/^gen\//d' .gitignore; else echo gen/ >>.gitignore; fi
}

meddle() {
  one_of edit edit edit edit edit edit add add add delete delete rename rename flip_mode flip_mode rename_folder link_folder flip_ignore_rule
  echo "did $chosen" >>"$diary"
  "$chosen" || :
}
