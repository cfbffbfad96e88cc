import std;
import ledger;

int main() {
  using namespace std::chrono;
  using namespace std::chrono_literals;
  std::vector<Entry> entries = {{2020y / May / 1, "rent", {-90000}},
                                {2020y / June / 2, "pay", parse_money("250000").value()}};
  auto by_month = totals(entries, [](const Entry &entry) { return entry.day.month(); });
  std::print("{}", by_account(largest(entries, 1)));
  return by_month.at(May) != Money{-90000};
}
