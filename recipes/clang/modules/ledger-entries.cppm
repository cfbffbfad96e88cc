export module ledger:entries;
import std;
import :money;

export struct Entry {
  std::chrono::year_month_day day;
  std::string account;
  Money amount;
};

export template <class Range>
concept Entries = std::ranges::input_range<Range> && std::same_as<std::ranges::range_value_t<Range>, Entry>;

export template <Entries Range, std::invocable<const Entry &> Key> auto totals(Range &&entries, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, const Entry &>>, Money> sums;
  for (const Entry &entry : entries) {
    Money &sum = sums[std::invoke(key, entry)];
    sum = sum + entry.amount;
  }
  return sums;
}
