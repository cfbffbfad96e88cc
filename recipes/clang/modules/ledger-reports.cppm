export module ledger:reports;
import std;
import :money;
import :entries;

export std::string by_account(std::span<const Entry> entries) {
  std::string text;
  for (const auto &[account, sum] : totals(entries, &Entry::account))
    std::format_to(std::back_inserter(text), "{:<12}{:>10.2f}\n", account, sum);
  return text;
}

export std::vector<Entry> largest(std::vector<Entry> entries, std::size_t count) {
  std::ranges::stable_sort(entries, std::greater(), &Entry::amount);
  return entries | std::views::take(count) | std::ranges::to<std::vector>();
}
