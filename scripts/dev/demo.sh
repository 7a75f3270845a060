# [NAME]: build Sonde and show it at work; by default, record the halo example and report on it.
. scripts/lib/examples.sh

if [[ ${1--} == -* ]]; then set -- halo "$@"; fi
run_script scripts/demo demo "$@"
