# Configuring checks the machine, and building runs `bootstrap`. docs/clang.md is the manual.
cmake_minimum_required(VERSION 3.20)
project(bootstrap NONE)

if(NOT BOOTSTRAP_TOOL)
  message(FATAL_ERROR "Name a cache: cmake -C ${CMAKE_SOURCE_DIR}/clang.cmake -S ${CMAKE_SOURCE_DIR} -B DIR")
endif()
set(BOOTSTRAP_SOURCE "" CACHE PATH "A checkout of llvm-project (default: Debian's llvm-toolchain-22)")
set(BOOTSTRAP_GROUPS "" CACHE STRING "The groups of the training to run (default: all)")
set(BOOTSTRAP_OPTIONS "" CACHE STRING "More options for turboprop optimize")
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set(CMAKE_INSTALL_PREFIX "${CMAKE_BINARY_DIR}/toolchain" CACHE PATH "Gets the toolchain" FORCE)
endif()

include(checks.cmake)

# These go into the build command, quoted for the shell, so that the stored profiles can repeat it.
get_cmake_property(names CACHE_VARIABLES)
list(FILTER names INCLUDE REGEX "^(LLVM|CLANG|LLD)_")
list(SORT names)
set(definitions -DCMAKE_BUILD_TYPE=Release)
foreach(name IN LISTS names)
  string(REPLACE "'" "'\\''" definition "-D${name}=${${name}}")
  string(APPEND definitions " '${definition}'")
endforeach()
file(WRITE "${CMAKE_BINARY_DIR}/definitions" "${definitions}")

string(REPLACE ";" "," targets "${LLVM_TARGETS_TO_BUILD}")
string(REPLACE ";" "," groups "${BOOTSTRAP_GROUPS}")
separate_arguments(options UNIX_COMMAND "${BOOTSTRAP_OPTIONS}")
add_custom_target(bootstrap ALL USES_TERMINAL VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E env "TURBOPROP=${TURBOPROP}" "HOST_CLANG=${BOOTSTRAP_COMPILER}" "TOOL=${BOOTSTRAP_TOOL}"
    "TIDY=${with_tidy}" "SOURCE=${BOOTSTRAP_SOURCE}" "TARGETS=${targets}" "TRAINING_GROUPS=${groups}"
    "PREFIX=${CMAKE_INSTALL_PREFIX}" "${CMAKE_SOURCE_DIR}/bootstrap" ${options})
