# shellcheck shell=bash disable=SC2034
# The targets that profiles are ported to. The script's first argument is a folder of macOS's C headers, such as zig's
# lib/zig/libc/include/any-macos-any.
macos=$(realpath "$1")
targets=({x86_64,aarch64}-{linux-gnu,w64-mingw32,apple-macos13})
target_packages=(mingw-w64-common libc6-dev-arm64-cross linux-libc-dev-arm64-cross)

headers_of() {
  case $1 in
  x86_64-linux-gnu) ;;
  aarch64-linux-gnu) echo -nostdlibinc -idirafter /usr/aarch64-linux-gnu/include ;;
  *mingw32) echo -D_UCRT -nostdlibinc -idirafter /usr/share/mingw-w64/include ;;
  *) echo -nostdlibinc -idirafter "$macos" ;;
  esac
}
