die() {
  echo "release: $1" >&2
  echo "$1" >>"$site/errors.log"
  exit 1
}

install_build() {
  [ ! -e "$site/releases/$version" ] || die "$version is already there"
  echo "copy $version"
  cp -R "$build" "$site/releases/$version"
}

switch_over() {
  echo "switch to $version"
  ln -sfn "releases/$version" "$site/current"
}

run_hook() {
  if [ -x "$site/current/post-release" ]; then
    echo "run post-release"
    (cd "$site/current" && ./post-release >>"../../hooks.log")
  fi
}
