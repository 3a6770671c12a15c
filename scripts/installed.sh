#!/usr/bin/env bash
# What check-install and check-package share. It moves to a temporary folder, $work, that is removed at the end.

set -a
# shellcheck source=scripts/mpi.env
source "$(dirname "${BASH_SOURCE[0]}")/mpi.env"
set +a
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# Of input/hot.toml and of the example: (int sqrt p)^2 = pi erf(sqrt 4.5)^4 / (3 erf 3)^2, to five digits.
cost=0.34533

# Usage: expect TEXT COMMAND...
expect() {
  local output
  if output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]]; then return; fi
  printf '%s\n' "Expected \"$1\" from ${*:2}, which gave:" "$output" >&2
  exit 1
}

# Usage: check_program PREFIX [LAUNCHER...]
check_program() {
  expect "libequipart_solvers.so => $1/" ldd "$1/bin/equipart"
  rm -rf result
  "${@:2}" "$1/bin/equipart" allocate "$1/share/equipart/input/hot.toml" -o result --quiet
  expect "$cost" printf %.5f "$(sed -n 's/^ *"cost": \([^,]*\).*/\1/p' result/summary.json)"
  expect result/resource.png ls result/resource.png
}

# Usage: check_example BUILD
check_example() {
  cmake --build "$1" >/dev/null
  expect "cost $cost" "$1/sparks"
}
