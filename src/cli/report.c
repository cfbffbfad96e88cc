#include "report/report.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

static const struct usage usage = {
    .operands = "DIR",
    .summary = "Makes one HTML page, which needs no other file, from the result that `optimize` or `rebuild` "
               "wrote to DIR.",
    .examples = "  turboprop report turboprop-out\n  turboprop report turboprop-out -o public/index.html\n",
};

static char *output;

static const GOptionEntry entries[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Gets the page (default: DIR/report.html)", "FILE"},
    {0},
};

int command_report(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  if (g_strv_length(operands) != 1)
    fatal_usage("report takes one folder, the --out of an earlier run. See `turboprop report --help`.");
  g_autofree char *path =
      g_file_test(*operands, G_FILE_TEST_IS_REGULAR) ? g_strdup(*operands) : path_join(*operands, REPORT);
  if (!path_exists(path))
    fatal("there is no %s. Name the --out folder of `turboprop optimize`.", path);
  json_auto_t *report = json_read(path);
  if (!json_string_at(report, "shipped"))
    fatal("%s is not a report of turboprop. Name the --out folder of `turboprop optimize`.", path);
  if (json_number_at(report, "version") > (double)REPORT_VERSION)
    fatal("%s is of a version that this turboprop does not know. Use a newer one.", path);
  g_autofree char *folder = g_path_get_dirname(path), *page = report_html(report);
  g_autofree char *page_path = output ? g_strdup(output) : path_join(folder, "report.html");
  require_distinct(page_path, (char *[]){path, NULL});
  file_write(page_path, page, -1);
  if (!output)
    puts(page_path);
  return EXIT_SUCCESS;
}
