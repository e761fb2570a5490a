#include "views/pairing.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/view.h"
#include "storage/path.h"

namespace feedline {
namespace {

using Stems = std::vector<std::string>;
using Positions = std::unordered_map<std::string_view, std::int64_t>;

Reader::Location file_of(const Dataset& dataset, std::int64_t index) {
  return dataset.reader()->locate(index, 0, 0);
}

Stems stems_of(const Dataset& dataset, bool with_folders, const Stems& suffixes = {}) {
  Stems stems;
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    const Reader::Location file = file_of(dataset, index);
    const std::string name = file.reader->name(file.index);
    require(!name.empty(), "match='stem' needs samples that have file names");
    stems.emplace_back(storage::without_extension(with_folders ? std::string_view(name)
                                                               : storage::base_name(name)));
    std::string& stem = stems.back();
    const auto suffix =
        std::ranges::find_if(suffixes, [&](const auto& one) { return stem.ends_with(one); });
    if (suffix != suffixes.end()) stem.resize(stem.size() - suffix->size());
  }
  return stems;
}

/// No number is cut, or 10 and 20 would pass for 1 and 2.
Stems without_common_suffix(Stems stems) {
  if (stems.empty()) return stems;
  std::string suffix = stems[0];
  for (const std::string& stem : stems) {
    const auto common =
        std::mismatch(suffix.rbegin(), suffix.rend(), stem.rbegin(), stem.rend()).first;
    suffix.erase(suffix.begin(), common.base());
  }
  const auto follows_digit = [&](const std::string& stem) {
    return stem.size() > suffix.size() &&
           std::isdigit(static_cast<unsigned char>(stem[stem.size() - suffix.size() - 1])) != 0;
  };
  if (std::ranges::any_of(stems, follows_digit))
    suffix.erase(0, suffix.find_first_not_of("0123456789"));
  for (std::string& stem : stems) stem.resize(stem.size() - suffix.size());
  return stems;
}

/// Stops at the first stem that occurs twice.
Positions positions_of(const Stems& stems) {
  Positions positions;
  for (std::int64_t index = 0; index < std::ssize(stems); ++index) {
    if (!positions.emplace(stems[index], index).second) break;
  }
  return positions;
}

bool are_distinct(const Stems& stems) { return positions_of(stems).size() == stems.size(); }

bool share_any(const Stems& some, const Stems& others) {
  const Positions known = positions_of(others);
  return std::ranges::any_of(some, [&](const std::string& stem) { return known.contains(stem); });
}

/// For each of `wanted`, its place in `offered`, which are the stems of `other`.
std::vector<std::int64_t> partners(const Dataset& dataset, const Stems& wanted,
                                   const Dataset& other, const Stems& offered, bool may_lack) {
  const Positions positions = positions_of(offered);
  if (positions.size() != offered.size()) {
    fail<DataError>("{}: another file has the same stem, so it cannot be paired",
                    other.source(std::ssize(positions)));
  }
  std::vector<std::int64_t> order;
  for (const std::string& stem : wanted) {
    const auto found = positions.find(stem);
    if (found == positions.end() && !may_lack) {
      fail<DataError>(
          "{}: the other dataset has no file with this stem; match=\"position\" pairs "
          "files whatever their names, strip= takes suffixes off, and missing=\"drop\" leaves such "
          "files out",
          dataset.source(std::ssize(order)));
    }
    order.push_back(found != positions.end() ? found->second : -1);
  }
  return order;
}

struct Scan {
  /// That of the first sample.
  const Reader* reader = nullptr;
  bool has_one_reader = true;
  /// It is all of that reader, in its order.
  bool is_whole = true;
};

/// None unless every sample is a file that was found in a folder.
std::optional<Scan> scan_behind(const Dataset& dataset) {
  if (dataset.size() == 0 || dataset.schema().empty() || Derived::reuses_samples(*dataset.reader()))
    return std::nullopt;
  Scan scan{file_of(dataset, 0).reader};
  scan.is_whole = scan.reader->size() == dataset.size();
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    const Reader::Location file = file_of(dataset, index);
    if (!file.reader->is_scanned_folder()) return std::nullopt;
    scan.has_one_reader &= file.reader == scan.reader;
    scan.is_whole &= scan.has_one_reader && file.index == index;
  }
  return scan;
}

}  // namespace

std::vector<std::int64_t> match_stems(const Dataset& first, const Dataset& other,
                                      const StemOptions& options) {
  Stems left = stems_of(first, false, options.strip);
  Stems right = stems_of(other, false, options.strip);
  if (!are_distinct(left) || !are_distinct(right)) {
    left = stems_of(first, true, options.strip);
    right = stems_of(other, true, options.strip);
  }
  if (options.strip.empty() && !share_any(left, right)) {
    left = without_common_suffix(std::move(left));
    right = without_common_suffix(std::move(right));
  }
  // If nothing pairs, the names are at fault, and not some missing files.
  const bool may_lack = options.drops_missing && share_any(left, right);
  std::vector<std::int64_t> order = partners(first, left, other, right, may_lack);
  partners(other, right, first, left, may_lack);
  return order;
}

Dataset pair_if_scanned(const Dataset& first, const Dataset& other) {
  const std::optional<Scan> left = scan_behind(first);
  const std::optional<Scan> right = left ? scan_behind(other) : std::nullopt;
  if (!left || !right) return other;
  if (left->has_one_reader && right->has_one_reader && left->reader == right->reader) return other;
  if (without_common_suffix(stems_of(first, false)) ==
      without_common_suffix(stems_of(other, false)))
    return other;
  if (first.size() != other.size() && !(left->is_whole && right->is_whole)) return other;
  // The user chose these samples or their order, and may or may not have meant them to pair so.
  require(left->is_whole && right->is_whole,
          "the files' names do not pair in this order: zip the whole folders first, or give "
          "match=\"stem\" or match=\"position\"");
  return other.take(match_stems(first, other, {}));
}

}  // namespace feedline
