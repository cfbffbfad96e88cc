export module ledger:money;
import std;

export struct Money {
  std::int64_t cents = 0;
  constexpr auto operator<=>(const Money &) const = default;
  constexpr Money operator+(Money other) const {
    return {cents + other.cents};
  }
};

export std::expected<Money, std::string> parse_money(std::string_view text) {
  Money money;
  if (std::from_chars(text.data(), text.data() + text.size(), money.cents).ec != std::errc())
    return std::unexpected(std::format("{:?} is no amount", text));
  return money;
}

template <> struct std::formatter<Money> : std::formatter<double> {
  auto format(Money money, auto &context) const {
    return std::formatter<double>::format(money.cents / 100.0, context);
  }
};
