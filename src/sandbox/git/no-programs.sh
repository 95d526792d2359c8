# Goes before xagent's own git commands. The sandbox would hold a program that the repository names, but there is no
# need to start one at all.
command -v git >/dev/null || exit 127
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG_PARAMETERS
export GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL= GIT_CONFIG_COUNT=0

override() {
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}

override core.fsmonitor false
override core.hooksPath /dev/null
override gc.auto 0
override maintenance.auto false
override submodule.recurse false
# Split on lines by hand: macOS's bash would write a here-string to /tmp, which the sandbox closes.
set -f; IFS=$'\n'
for key in $(git config --name-only --get-regexp '^filter\.|^merge\..*\.driver$' 2>/dev/null); do
  case $key in
    filter.*) override "$key" "" ;;
    merge.*) override "$key" false ;;
  esac
done
set +f; unset IFS
