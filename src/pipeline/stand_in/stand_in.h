// During a build, turboprop stands in for the compiler and the linker: a copy of it lies first in PATH under
// each of their names, beside a file that says what the build is for.
//
// The baseline build marks every object with the sources it came from, so a link tells which
// compiles reach it. Later builds add their flags to those compiles alone. Configure probes and build-time
// tools are never among them.
#pragma once

#include "pipeline/toolchain.h"

#include <stdbool.h>

enum build_kind { BUILD_BASELINE, BUILD_INSTRUMENTED, BUILD_OPTIMIZED };

// An object's mark is this prefix, its optimization level, a colon and the ID of its sources.
#define UNIT_MARK "turboprop-unit:"
#define UNIT_SECTION ".GCC.command.line"

#define BITCODE_MAGIC "BC\xc0\xde"

// Folders below the scratch folder that the stand-ins use.
#define WANTED_FOLDER "wanted"     // has a file named for each unit that gets `compile_flags`
#define ACCEPTED_FOLDER "accepted" // gets the functions whose counts the compiler accepted
#define LINKS_FOLDER "links"       // gets a folder for each link, named for the build ID of its output
#define COMPILES_FOLDER "compiles" // gets an entry of compile_commands.json for each unit of a cross build
#define PARTIAL_FOLDER "partial"   // gets a file for each sound `ld -r`, named for its output's digest
#define TEMPORARY_FOLDER "tmp"

struct build_plan {
  enum build_kind kind;
  const char *work, *tree, *source;
  struct toolchain toolchain; // borrowed
  bool uses_lto;
  GPtrArray *cross_flags; // empty, or those that choose another target. Its links are the real linker's alone
  GPtrArray *compile_flags;
  GPtrArray *link_flags;        // for every link
  GPtrArray *target_link_flags; // for links that write one of `targets`
  GPtrArray *targets;
};

// Makes the stand-ins in the scratch folder `work`.
// `target` may be NULL.
void stand_ins_install(const char *work, const struct toolchain *toolchain, const char *target);
void stand_ins_instruct(const struct build_plan *plan);
char *stand_ins_plan_digest(const char *work);

// The environment for commands in the tree. A build's also catches tools that are named by their full path.
char **stand_ins_environment(const char *work, const char *tree, bool for_build);

// If this process was started as a stand-in, does that job and exits.
void stand_in_main(char **argv);

// The two jobs. `arguments` lacks the program's name.
int stand_in_compile(const struct build_plan *plan, const char *name, char **arguments);
int stand_in_link(const struct build_plan *plan, const char *name, char **arguments);

_Noreturn void stand_in_become(const char *const *argv);

// The same file, by a path that does not name the scratch folder.
char *stand_in_respell(const struct build_plan *plan, const char *path);

// Stops a tool that is about to write `path` in the user's own tree.
void stand_in_protect_source(const struct build_plan *plan, const char *path);

// A compiler whose name starts so compiles for this machine, in a cross build too.
#define NATIVE_TRIPLE "x86_64-linux-gnu-"

#define STAND_INS_FOLDER "stand-ins"
// CMake learns where libraries are from the linker's command, which it knows by a name that ends so.
#define LINKER_STAND_IN "turboprop-ld"
