# shellcheck shell=bash
# The jobs of the last link run on a real Slurm, and one that Slurm cancels is run again.
if [[ -z ${SLURM_CONF:-} ]] && command -v srun >/dev/null; then
  exec "$(dirname "$0")/../../scripts/with-slurm" bash "$0"
fi
. "$(dirname "$0")/common.sh"
[[ -n ${SLURM_CONF:-} ]] || skip 'Slurm is not installed'

write_project
cat >job <<END
#!/bin/sh
echo "\$SLURM_JOB_ID" >>$top/jobs
if mkdir $top/first 2>/dev/null; then scancel --signal=KILL "\$SLURM_JOB_ID" && sleep 60; fi
exec "\$@"
END
chmod +x job
optimize 0 --binary app --train ./app --launcher "srun --ntasks=1 $top/job"
says 'is run again' 'code was generated for 2 of 2 modules'
equal "$(sort -u jobs | grep -c '^[0-9]')" 3
make -sC project
equal "$(out/bin/app)" "$(project/app)"
