// A workload for fmt: log lines with numbers, strings, times and containers.
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

int main() {
  std::map<std::string, std::uint64_t> totals;
  std::vector<std::size_t> sizes;
  for (std::int64_t i = 1; i < 20000; i++) {
    std::string user = fmt::format("user-{:04x}", i % 37);
    totals[user] += static_cast<std::uint64_t>(i);
    std::string line = fmt::format("{:>12} {:+} {:.3f} {:e} {}", user, -i * i, static_cast<double>(i) / 7,
                                   1e9 / static_cast<double>(i), std::chrono::milliseconds(i));
    sizes.push_back(line.size());
    if (sizes.size() == 16) {
      fmt::print("{} {}\n", line, fmt::join(sizes, ","));
      sizes.clear();
    }
  }
  fmt::print("{}\n", totals);
}
