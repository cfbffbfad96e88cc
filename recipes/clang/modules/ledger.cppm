export module ledger;
export import :money;
export import :entries;
export import :reports;
