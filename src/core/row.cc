#include "core/row.h"

namespace feedline {

Sample read_sample(const Reader& reader, std::int64_t index, const Context& context) {
  std::vector<Slot> slots(reader.schema().begin(), reader.schema().end());
  return read_sample(reader, index, context, slots);
}

Sample read_sample(const Reader& reader, std::int64_t index, const Context& context,
                   std::span<Slot> slots) {
  const Schema& schema = reader.schema();
  RowBuilder row(slots.size());
  for (std::size_t field = 0; field < slots.size(); ++field) row[field] = &slots[field];
  reader.read(index, context, row.row());

  Sample sample;
  for (std::size_t field = 0; field < slots.size(); ++field) {
    sample.append(schema.at(field).name, slots[field].take());
  }
  return sample;
}

Tensor read_field(const Reader& reader, std::int64_t index, std::size_t field,
                  const Context& context) {
  Slot slot(reader.schema().at(field));
  RowBuilder row(reader.schema().size());
  row[field] = &slot;
  reader.read(index, context, row.row());
  return slot.take();
}

std::string source_of(const Reader& reader, std::int64_t index, std::size_t field,
                      std::int64_t epoch) {
  const Reader::Location location = reader.locate(index, field, epoch);
  return location.reader->source(location.index);
}

}  // namespace feedline
