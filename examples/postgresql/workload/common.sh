# shellcheck shell=sh
set -eu

bin=$PWD/install/usr/lib/postgresql/15/bin
export LD_LIBRARY_PATH="$bin/../lib" LC_ALL=C

# PostgreSQL refuses to run as root.
as_server() {
  if [ "$(id -u)" -eq 0 ]; then setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; else "$@"; fi
}

server_folder() {
  rm -rf "$1"
  mkdir -m 700 "$1"
  if [ "$(id -u)" -eq 0 ]; then chown nobody "$1"; fi
}

single_user() {
  as_server "$bin/postgres" --single -D "$1" -c fsync=off -c exit_on_error=on -c log_checkpoints=off postgres >/dev/null
}
