# The same pipeline on a small tool of the same tree, as a quick check.
include("${CMAKE_CURRENT_LIST_DIR}/llvm.cmake")
set(BOOTSTRAP_TOOL tblgen CACHE STRING "")
set(BOOTSTRAP_DISK_GIB 14 CACHE STRING "The free space to insist on")
set(BOOTSTRAP_MEMORY_GIB 3 CACHE STRING "The memory to insist on")
set(LLVM_TARGETS_TO_BUILD X86 CACHE STRING "")
