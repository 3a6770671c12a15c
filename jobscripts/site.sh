#!/usr/bin/env bash
# Everything that differs between clusters. The other files here read it, and need no change.

# What sbatch is always told. Options given to jobscripts/submit come after these, and win.
sbatch_options=(
  --time=04:00:00
  # --account=my-project
  # --partition=compute
)

# What the program needs to run.
load_software() {
  : # module load gcc openmpi petsc hdf5 gdal
}

# Starts the program on all tasks. Signals reach a job step, but not the children of the batch shell, so keep to srun.
launcher=(srun --mpi=pmix)

# Seconds before the time limit at which the run is told to save. Allow for a step, a checkpoint, and the 60 s by which
# SLURM's signal may be off.
warning=${EQUIPART_WARNING:-300}

# A job that has been requeued this often gives up.
most_requeues=100

# An array has at most this many tasks, and at most as many as SLURM's configuration allows. Each then runs several members.
max_array_tasks=1001

program=${EQUIPART_PROGRAM:-$EQUIPART_JOBSCRIPTS/../build/equipart}

export sbatch_options launcher warning most_requeues max_array_tasks program
