#include "pgo/fit.h"

#include "base/parallel.h"
#include "base/strings.h"
#include "pgo/frontend.h"
#include "pgo/profiles.h"

struct check {
  const char *compiler, *use;
  const GPtrArray *commands;
  bool is_frontend;
  GString *accepted;
  GMutex lock;
};

static void check_compile(size_t index, void *context) {
  struct check *check = context;
  g_autofree char *errors = NULL;
  g_autofree char *ir = compile_command_run(
      check->commands->pdata[index], check->compiler,
      check->is_frontend ? STRINGS(check->use, FRONTEND_FLAGS, PLAIN_IR_FLAGS)
                         : STRINGS(check->use, "-mllvm", REACH_OPTION, "-flto=thin", "-c", "-o", "/dev/null"),
      false, &errors);
  g_autoptr(GString) diagnostics = g_string_new(NULL);
  g_mutex_lock(&check->lock);
  if (check->is_frontend)
    frontend_list_accepted(ir, check->accepted);
  else
    reach_split_output(errors, check->accepted, diagnostics);
  g_mutex_unlock(&check->lock);
}

struct reach fit_to_compiles(const char *compiler, const GPtrArray *commands, const char *profile,
                             char *text) {
  g_autofree char *use = g_strconcat("-fprofile-use=", profile, NULL);
  g_autoptr(GString) accepted = g_string_new(NULL);
  parallel_set_threads(MIN(g_get_num_processors(), MAX_THREADS));
  parallel_for(
      commands->len, check_compile,
      &(struct check){compiler, use, commands, profile_kind_of(profile) == PROFILE_FRONTEND, accepted, {0}});
  return reach_of_compiles(text, accepted->str);
}
