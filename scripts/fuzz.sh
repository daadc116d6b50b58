#!/bin/sh
# fuzz.sh TIME CHECKS PACKAGE...: tries CHECKS random cases of every property
# test in the packages, then runs each of their fuzz targets for TIME.
set -eu

go=${GO:-go}
time=$1
checks=$2
shift 2

with_rapid='{{range .TestImports}}{{if eq . "pgregory.net/rapid"}}{{$.ImportPath}}{{end}}{{end}}
{{range .XTestImports}}{{if eq . "pgregory.net/rapid"}}{{$.ImportPath}}{{end}}{{end}}'
packages=$("$go" list -f "$with_rapid" "$@")
for package in $(echo "$packages" | sort -u); do
	RAPID_SEED=0 RAPID_CHECKS=$checks "$go" test -count=1 -timeout 0 "$package"
done

packages=$("$go" list "$@")
for package in $packages; do
	tests=$("$go" test -short -list '^Fuzz' "$package")
	for target in $(echo "$tests" | grep '^Fuzz'); do
		"$go" test -short -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 200x "$package"
	done
done
