#include "containers/table/table_file.h"

namespace feedline::table {

const TableShard& TableFile::shard() const {
  if (!shard_) throw DataError(error_);
  return *shard_;
}

std::vector<const Type*> TableFile::path_to(const Field& field) const {
  std::vector<const Type*> path;
  const Type* type = &shard().type();
  for (const std::string& name : field.path) {
    type = type->kind == Kind::record ? type->member(name) : nullptr;
    if (type == nullptr) return {};
    path.push_back(type);
  }
  return path;
}

const std::vector<TableFile::BoundColumn>& TableFile::columns(
    const std::vector<Field>& fields) const {
  const std::vector<BoundColumn>* known = columns_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;

  auto fresh = std::make_unique<std::vector<BoundColumn>>();
  for (const Field& field : fields)
    fresh->push_back({path_to(field), std::make_unique<Spill[]>((size() / Spill::kRows) + 1)});
  // Another thread may have been quicker.
  return columns_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

}  // namespace feedline::table
