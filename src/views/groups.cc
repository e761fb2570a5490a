#include "views/groups.h"

#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "core/bytes.h"
#include "core/error.h"
#include "core/view.h"

namespace feedline {
namespace {

using Origin = std::pair<const Reader*, std::int64_t>;

/// Where samples come from. Readers that were opened on the same files count as one.
class Origins {
 public:
  explicit Origins(const Dataset& dataset) : dataset_(dataset) {}

  std::int64_t size() const { return dataset_.size(); }
  std::size_t fields() const { return dataset_.schema().size(); }

  Origin of(std::int64_t index, std::size_t field) {
    const Reader::Location found = dataset_.reader()->locate(index, field, 0);
    const Reader*& first = first_alike_[found.reader];
    if (first == nullptr) first = find_alike(*found.reader);
    return {first, found.reader->group(found.index)};
  }

 private:
  const Reader* find_alike(const Reader& reader) {
    const std::string place = reader.source(0);
    const bool has_files = place != reader.Reader::source(0);
    return has_files ? by_files_.try_emplace({place, reader.fingerprint()}, &reader).first->second
                     : &reader;
  }

  const Dataset& dataset_;
  std::unordered_map<const Reader*, const Reader*> first_alike_;
  std::map<std::pair<std::string, std::uint64_t>, const Reader*> by_files_;
};

/// One field for each reader that a sample comes from; several after a zip.
std::vector<std::size_t> independent_fields(Origins& origins) {
  std::set<Origin> seen;
  std::vector<std::size_t> fields;
  for (std::size_t field = 0; origins.size() > 0 && field < origins.fields(); ++field) {
    if (seen.insert(origins.of(0, field)).second) fields.push_back(field);
  }
  return fields;
}

/// The usual case, which takes no memory to tell.
bool origins_only_rise(Origins& origins, std::size_t field) {
  std::unordered_map<const Reader*, std::int64_t> last;
  for (std::int64_t index = 0; index < origins.size(); ++index) {
    const auto [reader, group] = origins.of(index, field);
    const auto [entry, is_first] = last.try_emplace(reader, group);
    if (!is_first && std::exchange(entry->second, group) >= group) return false;
  }
  return true;
}

/// For each sample, the first with which it shares data, directly or through others. Empty if that
/// is always itself.
Indices first_sharers(const Dataset& dataset) {
  Origins origins(dataset);
  std::vector<std::size_t> fields = independent_fields(origins);
  std::erase_if(fields, [&](std::size_t field) { return origins_only_rise(origins, field); });
  Indices parents(fields.empty() ? 0 : dataset.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::int64_t index) {
    while (parents[index] != index) index = parents[index] = parents[parents[index]];
    return index;
  };
  for (const std::size_t field : fields) {
    std::map<Origin, std::int64_t> firsts;
    for (std::int64_t index = 0; index < dataset.size(); ++index) {
      const std::int64_t first =
          root(firsts.try_emplace(origins.of(index, field), index).first->second);
      const std::int64_t own = root(index);
      parents[std::max(first, own)] = std::min(first, own);
    }
  }
  for (std::int64_t& parent : parents) parent = root(parent);
  return parents;
}

}  // namespace

Indices numbered_values(const Dataset& dataset, const std::string& field) {
  const Column column = dataset.column(field);
  const auto* stacked = std::get_if<Tensor>(&column);
  std::unordered_map<std::string_view, std::int64_t> known;
  Indices numbers;
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    const Tensor value = stacked != nullptr ? stacked->row(index) : std::get<1>(column)[index];
    numbers.push_back(known.emplace(as_text(value.bytes()), known.size()).first->second);
  }
  return numbers;
}

std::vector<Indices> group_by(const Indices& numbers) {
  std::unordered_map<std::int64_t, std::size_t> positions;
  std::vector<Indices> groups;
  for (std::int64_t index = 0; index < std::ssize(numbers); ++index) {
    const auto [entry, is_new] = positions.emplace(numbers[index], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(index);
  }
  return groups;
}

std::vector<Indices> tied_samples(const Dataset& dataset, const SplitOptions::Group& group) {
  if (group == SplitOptions::Group(false)) return {};
  require(!Derived::reuses_samples(*dataset.reader()),
          "a repeat, a mix or a mosaic reuses its samples, so the parts would overlap: split its "
          "sources first, or give group=False");
  std::vector<Indices> groups;
  if (const auto* field = std::get_if<std::string>(&group)) {
    groups = group_by(numbered_values(dataset, *field));
  } else if (const auto* numbers = std::get_if<Indices>(&group)) {
    require(std::ssize(*numbers) == dataset.size(), "group has {} values for {} samples",
            numbers->size(), dataset.size());
    groups = group_by(*numbers);
  } else {
    groups = group_by(first_sharers(dataset));
  }
  return std::ssize(groups) == dataset.size() ? std::vector<Indices>() : groups;
}

}  // namespace feedline
