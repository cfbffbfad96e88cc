cmake_minimum_required(VERSION 3.20)
project(turboprop VERSION 0.5.0 LANGUAGES C ASM)

option(TURBOPROP_STRICT "Treat warnings as errors" OFF)
option(TURBOPROP_SANITIZE "Build with ASan and UBSan" OFF)
option(TURBOPROP_FUZZ "Build the fuzzer too; needs clang and TURBOPROP_SANITIZE" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  find_path(SIMDE_FOLDER simde/x86/sse2.h REQUIRED)
  include_directories(SYSTEM ${SIMDE_FOLDER})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.74 jansson libelf libdw libxxhash libzstd)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${TURBOPROP_STRICT}>:-Werror>)

# These two run inside other programs. turboprop carries the first compiled and the second as source.
add_library(redirect MODULE src/pipeline/runtime/redirect.c)
set_target_properties(redirect PROPERTIES PREFIX "")
target_link_libraries(redirect PRIVATE ${CMAKE_DL_LIBS})
add_library(counters_runtime OBJECT src/pgo/runtime/counters.c)


file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|[a-z]+/runtime)/[^/]*$")
add_library(core STATIC ${core_sources} src/record/runtime/x86_64.S)
target_include_directories(core PUBLIC src)
target_compile_definitions(core PUBLIC TURBOPROP_VERSION="${PROJECT_VERSION}")
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${ZYDIS_LIBRARY} m)
add_dependencies(core redirect)

function(embed source name file)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS ${name}="${file}" OBJECT_DEPENDS "${file}")
endfunction()
embed(src/pipeline/stand_in/stand_in.c REDIRECT_LIBRARY "${CMAKE_CURRENT_BINARY_DIR}/redirect.so")
embed(src/report/page.c PAGE_STYLE "${CMAKE_CURRENT_SOURCE_DIR}/src/report/page.css")
embed(src/pgo/counters.c COUNTERS_SOURCE "${CMAKE_CURRENT_SOURCE_DIR}/src/pgo/runtime/counters.c")

if(TURBOPROP_SANITIZE)
  target_compile_options(core PUBLIC $<$<COMPILE_LANGUAGE:C>:-fsanitize=address,undefined -fno-sanitize-recover=all>)
  target_link_options(core PUBLIC -fsanitize=address,undefined)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(turboprop ${cli_sources})

target_link_libraries(turboprop PRIVATE core)

add_subdirectory(packaging)

enable_testing()
add_subdirectory(tests)
