#include "storage/remote/prefetched.h"

#include <unistd.h>

#include <map>

#include "core/fork.h"

namespace feedline::storage {
namespace {

struct TransferTable {
  struct Entry {
    std::int64_t end;
    std::int64_t number;
    std::weak_ptr<Transfer> transfer;
  };

  pid_t process = getpid();
  std::multimap<std::pair<std::uint64_t, std::int64_t>, Entry> entries;  // By object and offset.
  std::int64_t added = 0;
  std::size_t sweep_at = 0;
};

/// What was on its way during a fork never arrives in the child.
TransferTable& transfer_table() {
  static auto* const table = new TransferTable;
  if (table->process != getpid()) *table = {};
  return *table;
}

}  // namespace

void add_prefetched(std::uint64_t object, const std::shared_ptr<Transfer>& transfer) {
  const std::scoped_lock lock(fork_safe_mutex<TransferTable>());
  TransferTable& own = transfer_table();
  if (own.entries.size() >= own.sweep_at) {
    std::erase_if(own.entries, [](const auto& entry) { return entry.second.transfer.expired(); });
    own.sweep_at = (2 * own.entries.size()) + 64;
  }
  own.entries.insert(
      {{object, transfer->order().offset}, {transfer->end(), own.added++, transfer}});
}

std::shared_ptr<Transfer> find_prefetched(std::uint64_t object, std::int64_t offset) {
  // They die outside the lock, since that takes another.
  std::map<std::int64_t, std::shared_ptr<Transfer>> found;
  {
    const std::scoped_lock lock(fork_safe_mutex<TransferTable>());
    const auto& entries = transfer_table().entries;
    const auto last = entries.upper_bound({object, offset});
    for (auto at = entries.upper_bound({object, offset - kLongestPart}); at != last; ++at) {
      if (at->second.end > offset) found[at->second.number] = at->second.transfer.lock();
    }
  }
  for (const auto& [number, transfer] : found) {
    if (transfer && transfer->failure() == nullptr) return transfer;
  }
  return nullptr;
}

}  // namespace feedline::storage
