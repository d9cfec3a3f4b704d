#!/usr/bin/env bash
# sbatch train.sbatch CONFIG
#
# The config needs an `output`, on a disk that lasts and that every node of the partition sees: a
# requeued job may get another first node. On pre-emption Slurm sends SIGTERM, the job saves, and it
# goes on from there when it runs again. It also saves two minutes before its time limit.
#SBATCH --job-name=disttrain
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" disttrain train "$1" --resume
status=$?
if [[ $status -eq $((128 + $(kill -l USR1))) ]]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
