# A task's set-up. Node can be on the PATH and not work, or be too old: that must not count as a bad plan.
[[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 20)) && exit
echo "This suite's checks need Node.js 20 or later, which does not work here. Install it."
exit 1
