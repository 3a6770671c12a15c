#!/usr/bin/env bash
# Usage, through jobscripts/submit: scaling.sbatch strong|weak CELLS FOLDER COMMAND [DECK] [KEY=VALUE...]
# Runs on 1, 2, 4, ... of the job's tasks, and writes the time of each solve to FOLDER/scaling.csv.
set -euo pipefail
# shellcheck source=jobscripts/site.sh
source "${EQUIPART_JOBSCRIPTS:?submit this with jobscripts/submit}/site.sh"
load_software

kind=$1
IFS=, read -ra cells <<<"$2"
folder=$3
shift 3
words=("$@")
petsc=()
for n in "${!words[@]}"; do
  if [[ ${words[n]} == -- ]]; then
    petsc=("${words[@]:n}")
    words=("${words[@]:0:n}")
    break
  fi
done

mkdir -p "$folder"
table="ranks,seconds,efficiency"
if [[ -e $folder/scaling.csv && $(head -n 1 "$folder/scaling.csv") != "$table" ]]; then
  echo "$folder/scaling.csv exists, but no scaling job wrote it; move it, or name another directory" >&2
  exit 2
fi
tasks=${SLURM_NTASKS:-1}
for ((ranks = 1; ; ranks = 2 * ranks < tasks ? 2 * ranks : tasks)); do
  keys=(output.plots=false checkpoint.at_end=false)
  [[ $kind == strong ]] || keys+=("grid.cells=[$(tr ' ' , <<<"${cells[*]:0:${#cells[@]}-1} $((cells[-1] * ranks))" | sed 's/^,//')]")
  nodes=$(((ranks * SLURM_JOB_NUM_NODES + tasks - 1) / tasks))
  "${launcher[@]}" --nodes="$nodes" --ntasks="$ranks" "$program" "${words[@]}" "${keys[@]}" -o "$folder/$ranks" "${petsc[@]}"
  seconds=$(sed -n 's/^ *"solve": \([^,]*\),/\1/p' "$folder/$ranks/summary.json")
  first=${first:-$seconds}
  share=$([[ $kind == strong ]] && echo "$ranks" || echo 1)
  table+=$'\n'$ranks,$seconds,$(awk "BEGIN { printf \"%.3f\", $first / ($share * $seconds) }")
  echo "$table" >"$folder/scaling.csv"
  ((ranks < tasks)) || break
done
echo "$table"
