# The whole bootstrap: clang, lld and clang-scan-deps.
include("${CMAKE_CURRENT_LIST_DIR}/llvm.cmake")
set(BOOTSTRAP_TOOL clang CACHE STRING "")
set(BOOTSTRAP_DISK_GIB 40 CACHE STRING "The free space to insist on")
set(BOOTSTRAP_MEMORY_GIB 20 CACHE STRING "The memory to insist on. BOLT takes the most")
set(LLVM_TARGETS_TO_BUILD "X86;AArch64" CACHE STRING "")
set(LLVM_ENABLE_PROJECTS "clang;lld" CACHE STRING "With clang-tools-extra, clang-tidy is built and trained too")
set(CLANG_ENABLE_STATIC_ANALYZER OFF CACHE BOOL "")
set(CLANG_PLUGIN_SUPPORT OFF CACHE BOOL "")
