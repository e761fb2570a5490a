#include "core/row.h"

namespace feedline {

Sample read_sample(const Reader& reader, std::int64_t index, const Context& context) {
  const Schema& schema = reader.schema();
  std::vector<Slot> slots(schema.begin(), schema.end());
  RowBuilder row(slots.size());
  for (std::size_t field = 0; field < slots.size(); ++field) row[field] = &slots[field];
  reader.read(index, context, row.row());

  Sample sample;
  for (std::size_t field = 0; field < slots.size(); ++field) {
    sample.append(schema.at(field).name, slots[field].take());
  }
  return sample;
}

std::string source_of(const Reader& reader, std::int64_t index, std::size_t field,
                      std::int64_t epoch) {
  const Reader::Location location = reader.locate(index, field, epoch);
  return location.reader->source(location.index);
}

}  // namespace feedline
