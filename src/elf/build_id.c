#include "elf/build_id.h"

#include "base/error.h"
#include "elf/search_path.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum { NOTE_HEADER_BYTES = 16, ID_BYTES = 20 };

static void add_dynamic_strings(XXH3_state_t *hash, const struct binary *binary, struct cursor table,
                                const char *folder) {
  g_autofree char *strings = g_memdup2(table.data, table.size);
  size_t count = 0;
  const Elf64_Dyn *entries = binary_dynamic(binary, &count);
  for (size_t i = 0; i < count; i++) {
    g_autofree char *lasting = search_path_without(binary, &entries[i], folder);
    size_t offset = entries[i].d_un.d_val;
    if (lasting && offset < table.size)
      strncpy(strings + offset, lasting, strnlen(strings + offset, table.size - offset));
  }
  XXH3_128bits_update(hash, strings, table.size);
}

static void restamp(int descriptor, const char *folder, const char *dropped_section) {
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
  g_autoptr(binary_t) binary = binary_try_open(path);
  Elf_Scn *note = binary ? elf_find_section(binary->elf, ".note.gnu.build-id") : NULL;
  if (!note || section_bytes(note).size != NOTE_HEADER_BYTES + ID_BYTES)
    return;
  XXH3_state_t *hash = XXH3_createState();
  XXH3_128bits_reset(hash);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
    const char *name = section_name(binary->elf, section);
    struct cursor bytes = section_bytes(section);
    if (section == note || g_str_equal(name, dropped_section))
      continue;
    XXH3_128bits_update(hash, &elf64_getshdr(section)->sh_addr, sizeof(Elf64_Addr));
    if (g_str_equal(name, ".dynstr"))
      add_dynamic_strings(hash, binary, bytes, folder);
    else
      XXH3_128bits_update(hash, bytes.data, bytes.size);
  }
  XXH128_hash_t digest = XXH3_128bits_digest(hash);
  XXH3_freeState(hash);
  const uint64_t id[] = {digest.low64, digest.high64, XXH3_64bits(&digest, sizeof digest)};

  if (pwrite(descriptor, id, ID_BYTES, (off_t)elf64_getshdr(note)->sh_offset + NOTE_HEADER_BYTES) != ID_BYTES)
    fatal_errno("cannot write a build ID");
}

// A parallel build may run one rule twice, and replace the file at any moment.
void build_id_restamp(const char *path, const char *folder, const char *dropped_section) {
  int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0)
    return;
  restamp(descriptor, folder, dropped_section);
  close(descriptor);
}
