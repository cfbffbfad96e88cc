#include "elf/search_path.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fcntl.h>
#include <unistd.h>

// An empty entry means the current folder. CMake pads with those, and drops them when it installs.
static char *without_folder(const char *search_path, const char *folder) {
  g_auto(GStrv) entries = g_strsplit(search_path, ":", -1);
  g_autoptr(GPtrArray) kept = strings_new();
  for (char **entry = entries; *entry; entry++)
    if (**entry && !path_within(*entry, folder) && !strings_contain(kept, *entry))
      strings_add(kept, *entry);
  return g_strjoinv(":", (char **)kept->pdata);
}

static char *replacement(const struct binary *binary, const Elf64_Dyn *entry, const char *folder) {
  if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
    return without_folder(binary_dynamic_string(binary, entry), folder);
  const char *needed = entry->d_tag == DT_NEEDED ? binary_dynamic_string(binary, entry) : NULL;
  return needed && (*needed != '/' || path_within(needed, folder)) ? g_strdup(path_name(needed)) : NULL;
}

// Each string only shrinks, and lld does not let strings in .dynstr overlap.
void search_path_forget(const char *path, const char *folder) {
  g_autoptr(binary_t) binary = binary_open(path);
  int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  size_t count = 0;
  const Elf64_Dyn *entries = binary_dynamic(binary, &count);
  for (size_t i = 0; i < count; i++) {
    g_autofree char *text = replacement(binary, &entries[i], folder);
    if (!text)
      continue;
    const char *old = binary_dynamic_string(binary, &entries[i]);
    size_t size = strlen(old) + 1;
    g_autofree char *padded = g_malloc0(size);
    g_strlcpy(padded, text, size);
    if (pwrite(descriptor, padded, size, (const uint8_t *)old - binary->bytes) != (ssize_t)size)
      fatal_errno("cannot write %s", path);
  }
  close(descriptor);
}
