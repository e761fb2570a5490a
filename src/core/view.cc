#include "core/view.h"

#include <algorithm>

#include "core/classes.h"
#include "core/error.h"

namespace feedline {

Derived::Derived(std::vector<Dataset> inputs, bool reuses_samples)
    : inputs_(std::move(inputs)), reuses_samples_(reuses_samples) {
  for (const Dataset& input : inputs_) {
    is_random_ |= input.reader()->is_random();
    if (const auto* derived = dynamic_cast<const Derived*>(input.reader().get())) {
      depth_ = std::max(depth_, derived->depth_ + 1);
      reuses_samples_ |= derived->reuses_samples_;
    }
  }
  require(depth_ <= kDeepest,
          "views nest at most {} deep: gather the indices in a list, and index the dataset once",
          kDeepest);
}

void Derived::explain(Explanation& explanation, const Explanation::Demand& demand) const {
  for (const Dataset& input : inputs_) explanation.add_reader(*input.reader(), demand);
  if (std::string own = describe(); !own.empty()) explanation.add_line(std::move(own));
}

bool Derived::reuses_samples(const Reader& reader) {
  const auto* derived = dynamic_cast<const Derived*>(&reader);
  return derived != nullptr && derived->reuses_samples_;
}

std::optional<std::uint64_t> Derived::content_hash() const {
  Hashes known;
  return hash_content(*this, known, false);
}

std::optional<std::uint64_t> Derived::hash_trusting_functions(const Reader& reader) {
  Hashes known;
  return hash_content(reader, known, true);
}

std::optional<std::uint64_t> Derived::hash_content(const Reader& reader, Hashes& known,
                                                   bool trusts_functions) {
  if (const auto found = known.find(&reader); found != known.end()) return found->second;
  const auto* trusted = trusts_functions ? dynamic_cast<const CallsFunction*>(&reader) : nullptr;
  const auto* derived = dynamic_cast<const Derived*>(&reader);
  if (derived == nullptr)
    return known[&reader] = trusted != nullptr ? trusted->outline().value() : reader.content_hash();
  std::optional<Hash> hash = trusted != nullptr ? trusted->outline() : derived->difference();
  if (!hash) return std::nullopt;
  for (const Dataset& input : derived->inputs_) {
    const auto content = hash_content(*input.reader(), known, trusts_functions);
    if (!content) return std::nullopt;
    hash->add(*content);
  }
  return known[&reader] = hash->value();
}

Description Description::of(const std::vector<Dataset>& parts, Schema schema, Hash identity) {
  Metadata all;
  for (const Dataset& part : parts) {
    identity.add(part.reader()->fingerprint());
    for (const auto& [key, value] : part.metadata()) {
      if (!all.contains(key)) all.append(key, value);
    }
  }
  if (const Classes* classes = main_classes(schema)) classes->describe_in(all);

  // A loop that adds one part at a time would otherwise keep a copy for each.
  const auto* first = dynamic_cast<const Combination*>(parts[0].reader().get());
  const bool is_unchanged = first != nullptr && *first->description().metadata == all;
  return {std::make_shared<Schema>(std::move(schema)),
          is_unchanged ? first->description().metadata : std::make_shared<Metadata>(std::move(all)),
          identity.value()};
}

void Combination::explain(Explanation& explanation, const Explanation::Demand& demand) const {
  explanation.add_line(describe() + ":");
  for (const Dataset& input : inputs()) {
    const auto is_wanted = [&](const Schema::Entry& field) { return demand.contains(field.name); };
    if (std::ranges::any_of(input.schema(), is_wanted))
      explanation.add_part(*input.reader(), demand);
  }
}

void require_on_host(const Schema& schema, std::string_view step) {
  for (const auto& [name, feature] : schema) {
    require(feature.device.kind == Device::Kind::cpu,
            "field '{}' is on a GPU: {} before it goes there", name, step);
  }
}

std::int64_t checked_index(std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size)
    fail<IndexError>("there is no sample {} among {}", index, size);
  return index < 0 ? index + size : index;
}

}  // namespace feedline
