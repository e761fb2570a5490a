#pragma once

#include <feedline/reader.h>
#include <feedline/slot.h>

#include <algorithm>
#include <array>
#include <vector>

namespace feedline {

/// A row under construction, with no field wanted at first. Ordinary schemas cost no allocation.
class RowBuilder {
 public:
  explicit RowBuilder(std::size_t fields) : fields_(fields) {
    if (fields > inline_.size()) spilled_.resize(fields);
  }

  Slot*& operator[](std::size_t field) { return data()[field]; }
  Row row() { return {data(), fields_}; }

 private:
  Slot** data() { return spilled_.empty() ? inline_.data() : spilled_.data(); }

  std::size_t fields_;
  std::array<Slot*, 16> inline_{};
  std::vector<Slot*> spilled_;
};

/// Lets `inner`, from which `outer` will be filled, vary wherever that may. `outer` may be null.
inline Slot& with_extents_of(const Slot* outer, Slot& inner) {
  if (outer != nullptr && outer->admits_any_extents()) inner.admit_any_extents();
  return inner;
}

inline bool any_wanted(Row row) {
  return std::ranges::any_of(row, [](const Slot* slot) { return slot != nullptr; });
}

/// Reads all fields of a sample into tensors of their own.
Sample read_sample(const Reader& reader, std::int64_t index, const Context& context);

/// The same, through `slots`, of which there is one for each field.
Sample read_sample(const Reader& reader, std::int64_t index, const Context& context,
                   std::span<Slot> slots);

/// The same for one field. The others are not read.
Tensor read_field(const Reader& reader, std::int64_t index, std::size_t field,
                  const Context& context);

/// The `source` of the reader that a field of a sample comes from.
std::string source_of(const Reader& reader, std::int64_t index, std::size_t field = 0,
                      std::int64_t epoch = 0);

}  // namespace feedline
