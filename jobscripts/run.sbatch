#!/usr/bin/env bash
# Usage, through jobscripts/submit: run.sbatch DIRECTORY COMMAND [DECK] [KEY=VALUE...]
# Runs until SLURM's warning, and requeues itself if it has saved work and there is more to do. As task I of an array
# of N, it runs the members I, I + N, ... of a sweep.
set -uo pipefail
# shellcheck source=jobscripts/site.sh
source "${EQUIPART_JOBSCRIPTS:?submit this with jobscripts/submit}/site.sh"
load_software

directory=$1
command=$2
shift 2
requeue_count=${SLURM_RESTART_COUNT:-0}
options=(-o "$directory")
arguments=()
is_forced=false
for argument in "$@"; do
  if [[ $argument == --force ]]; then
    ((requeue_count == 0)) || continue # or it would start again each time
    is_forced=true
  fi
  [[ $argument == --resume ]] || arguments+=("$argument")
done
# A run that was killed, as by the failure of a node, may have left only its staging directory.
if ! $is_forced && [[ -e $directory/checkpoint.h5 || -e $directory/checkpoint.previous.h5 || -e $directory/.equipart-partial ]]; then
  options+=(--resume)
fi
job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  options+=("sweep.member=$SLURM_ARRAY_TASK_ID" ${EQUIPART_SWEEP_STRIDE:+"sweep.stride=$EQUIPART_SWEEP_STRIDE"})
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi

messages=$(mktemp)
trap 'rm -f "$messages"' EXIT
{ "${launcher[@]}" "$program" "$command" "${options[@]}" "${arguments[@]}" 2>&1 >&3 | tee "$messages" >&2; } 3>&1
status=${PIPESTATUS[0]}
((status == 85)) || exit "$status"
if ! grep -q 'continue with --resume' "$messages"; then
  echo "The job saved no work in this time slot, so it is not requeued; submit it with a longer --time or more tasks" >&2
  exit "$status"
fi
if ((requeue_count >= most_requeues)); then
  echo "Still not done after $requeue_count requeues; submit it again to go on" >&2
  exit "$status"
fi
scontrol requeue "$job"
