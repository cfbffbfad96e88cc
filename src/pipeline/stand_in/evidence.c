#include "pipeline/stand_in/evidence.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "pgo/frontend.h"
#include "pgo/gcov.h"
#include "pgo/reach.h"

#include <stdio.h>
#include <unistd.h>

// Runs clang, and passes on all that it says but for its evidence that it applied the profile.
static int run_clang_for_evidence(GPtrArray *command, GString *accepted) {
  int errors = capture_open();
  int status = command_run(&(struct command){.argv = strings_vector(command), .errors = errors}).status;
  g_autofree char *output = capture_finish(errors);
  g_autoptr(GString) diagnostics = g_string_new(NULL);
  reach_split_output(output, accepted, diagnostics);
  fputs(diagnostics->str, stderr);
  return status;
}

// The frontend applies such a profile, so its evidence is the IR before the first pass.
static int run_frontend_for_evidence(const struct build_plan *plan, GPtrArray *command, GString *accepted) {
  g_autofree char *folder = g_strdup_printf("%s/" TEMPORARY_FOLDER "/ir-%d", plan->work, getpid());
  folder_reset(folder);
  strings_add(command, "-mllvm", "-print-before-pass-number=1", "-mllvm", "-print-module-scope", "-mllvm");
  strings_addf(command, "-ir-dump-directory=%s", folder);
  int status = command_run(&(struct command){.argv = strings_vector(command)}).status;
  g_autoptr(GPtrArray) dumps = folder_list(folder);
  for (const char *const *dump = strings_vector(dumps); *dump; dump++) {
    g_autofree char *ir = file_read(*dump, NULL);
    frontend_list_accepted(ir, accepted);
  }
  path_remove(folder);
  return status;
}

static void *read_to_end(void *descriptor) {
  GString *text = g_string_new(NULL);
  char buffer[BUFSIZ];
  for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(*(int *)descriptor, buffer, sizeof buffer))) > 0;)
    g_string_append_len(text, buffer, size);
  return g_string_free(text, FALSE);
}

// A dump to a file would keep only the last of several sources, so it goes through a pipe.
static int run_gcc_for_evidence(GPtrArray *command, GString *accepted) {
  int ends[2];
  if (pipe(ends) != 0)
    fatal_errno("cannot capture a command's output");
  strings_addf(command, GCOV_DUMP_OPTION "/dev/fd/%d", ends[1]);

  GThread *reader = g_thread_new("dump", read_to_end, &ends[0]);
  int status = command_run(&(struct command){.argv = strings_vector(command)}).status;
  close(ends[1]);
  g_autofree char *dump = g_thread_join(reader);
  gcov_list_accepted(dump, accepted);
  return status;
}

// Apple's bitcode has a wrapper.
void require_bitcode(const struct build_plan *plan, const char *object) {
  if (plan->cross_flags->len && plan->uses_lto && g_file_test(object, G_FILE_TEST_IS_REGULAR) &&
      !file_starts_with(object, BITCODE_MAGIC) && !file_starts_with(object, "\xde\xc0\x17\x0b"))
    fatal("%s was compiled without -flto, although turboprop passed that flag.\nMake sure that %s is not a "
          "wrapper or a cache that changes flags.",
          object, plan->toolchain.compiler);
}

int compile_with_evidence(const struct build_plan *plan, GPtrArray *command, const char *unit) {
  g_autoptr(GString) accepted = g_string_new(NULL);
  int status = 0;
  if (plan->toolchain.is_gcc)
    status = run_gcc_for_evidence(command, accepted);
  else if (strings_contain(plan->compile_flags, REACH_OPTION))
    status = run_clang_for_evidence(command, accepted);
  else
    status = run_frontend_for_evidence(plan, command, accepted);
  g_autofree char *path = g_strdup_printf("%s/" ACCEPTED_FOLDER "/%s-%d", plan->work, unit, getpid());
  file_write(path, accepted->str, (gssize)accepted->len);
  return status;
}
