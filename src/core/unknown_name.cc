// The error for a name that is not known, with advice where there is any.

#include <feedline/named.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

constexpr std::size_t kMostNamesListed = 64;
constexpr std::size_t kLongestGuess = 100;

/// Another library's option. It applies wherever `ours` is known.
struct Habit {
  std::string_view theirs;
  std::string_view ours;
  /// Empty if `ours` is just another name for it.
  std::string_view advice{};
};

constexpr std::string_view kUsesThreads = "the workers are threads of this process: leave it out";

constexpr auto kHabits = std::to_array<Habit>({
    {"drop_last", "last_batch", "write last_batch='drop'"},
    {"drop_remainder", "last_batch", "write last_batch='drop'"},
    {"pad_last_batch", "last_batch", "write last_batch='pad'"},
    {"collate_fn", "pad",
     "the loader stacks the samples itself: pad= fills up fields that vary, and Dataset.map "
     "changes samples"},
    {"pin_memory", "prefetch", "device='cuda' delivers the batches on the GPU"},
    {"persistent_workers", "num_threads", kUsesThreads},
    {"worker_init_fn", "num_threads", kUsesThreads},
    {"multiprocessing_context", "num_threads", kUsesThreads},
    {"num_workers", "num_threads"},
    {"num_parallel_calls", "num_threads"},
    {"generator", "seed"},
    {"random_state", "seed"},
    {"shard_id", "rank"},
    {"num_shards", "world_size"},
    {"num_replicas", "world_size"},
    {"sep", "delimiter"},
    {"usecols", "columns"},
    {"extensions", "file_filters"},
    {"transform", "samples_per_shard", "ops go to Dataset.map"},
    {"transform", "file_root", "ops go to Dataset.map"},
});

constexpr auto kLoaderOptions =
    std::to_array<std::string_view>({"batch_size", "shuffle", "num_workers", "drop_last"});

/// Counts a swap of two neighbours as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({above[j] + (a[i] == b[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

/// Whether `part` is the most of `whole`, as in "pytorch", or its first or last words.
bool is_part_of(const std::string& part, const std::string& whole) {
  if (whole.starts_with(part + '_') || whole.ends_with('_' + part)) return true;
  return part.size() >= 3 && 2 * part.size() >= whole.size() &&
         (whole.starts_with(part) || whole.ends_with(part));
}

/// Null if none is close.
const std::string* closest_name(std::string_view name, const std::vector<std::string>& known) {
  if (name.size() > kLongestGuess) return nullptr;
  const std::string given = to_lower(name);
  const std::string* closest = nullptr;
  std::size_t least = SIZE_MAX;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestGuess) continue;
    const std::string other = to_lower(candidate);
    const std::size_t distance = edit_distance(given, other);
    const bool is_close = distance <= std::max(given.size(), other.size()) / 4 ||
                          (distance == 1 && given.size() == 3) || is_part_of(given, other) ||
                          is_part_of(other, given);
    if (!is_close || distance >= least) continue;
    closest = &candidate;
    least = distance;
  }
  return closest;
}

/// Empty if there is none.
std::string advice_for(std::string_view name, const std::vector<std::string>& known,
                       bool is_option) {
  const auto ask = [](std::string_view guess) { return fmt::format("did you mean '{}'?", guess); };
  for (const Habit& habit : kHabits) {
    if (is_option && habit.theirs == name && std::ranges::count(known, habit.ours) > 0)
      return habit.advice.empty() ? ask(habit.ours) : std::string(habit.advice);
  }
  if (const std::string* guess = closest_name(name, known)) return ask(*guess);
  return is_option && std::ranges::count(kLoaderOptions, name) > 0
             ? "batching and order are the Loader's options"
             : "";
}

}  // namespace

void detail::throw_unknown_name(std::string_view kind, std::string_view name,
                                const std::vector<std::string>& known) {
  if (known.empty()) fail<OptionError>("unknown {} '{}': there are none", kind, name);
  const std::string advice = advice_for(name, known, kind == "option");
  const auto listed = std::span(known).first(std::min(known.size(), kMostNamesListed));
  const std::size_t others = known.size() - listed.size();
  fail<OptionError>("unknown {} '{}'{}{} (known: {}{})", kind, name, advice.empty() ? "" : ": ",
                    advice, fmt::join(listed, ", "),
                    others > 0 ? fmt::format(", and {} more", others) : "");
}

}  // namespace feedline
