// The options of the commands that build a project, from the command line and from turboprop.ini.
#pragma once

#include "cli/cli.h"
#include "pipeline/optimize.h"

// `more` are the command's own entries, and may be NULL. The options last as long as the program.
struct optimize_options *project_options_parse(char **argv, const struct usage *usage, gboolean uses_stored,
                                               const GOptionEntry *more);

// Reads the settings file and any stored profiles, and checks the whole.
void project_options_complete(const char *command);

// What --profiles and --min-fit say, for a command that builds nothing.
const char *project_options_profiles(const char *command);
double project_options_min_fit(void);
