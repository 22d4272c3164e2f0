#!/usr/bin/env bash
# Runs the benchmark suite in two precisions, with a rank for each GPU. The first argument names the results, and any
# others go to `partikern bench suite`:
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=8 suite.sbatch booster --device gpu
#
# partikern must be on PATH. On Volta, set HALF=fp16.
#SBATCH --job-name=partikern-suite
#SBATCH --time=00:30:00
#SBATCH --exclusive
set -eu

for type in fp32 "${HALF:-bf16}"; do
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} \
        partikern bench suite --dtype "$type" --label "$1" --out "$1-$type.json" "${@:2}"
done
