#include "views/concat.h"

#include "views/alignment.h"
#include "views/rope.h"

namespace feedline {
namespace {

Dataset joined(std::span<const Dataset> parts) {
  if (parts.size() == 1) return Concat::rope_of(parts[0]);
  return rope::join(joined(parts.first(parts.size() / 2)), joined(parts.subspan(parts.size() / 2)));
}

}  // namespace

Dataset Concat::rope_of(const Dataset& dataset) {
  const auto* concat = dynamic_cast<const Concat*>(dataset.reader().get());
  return concat != nullptr ? concat->inputs()[0] : rope::whole(dataset);
}

Dataset Concat::cut(std::int64_t begin, std::int64_t end, std::uint64_t fingerprint) const {
  return Dataset(std::make_shared<Concat>(
      rope::cut(inputs()[0], begin, end),
      Description{description().schema, description().metadata, fingerprint}));
}

Dataset concat(const std::vector<Dataset>& datasets) {
  std::vector<Dataset> parts = datasets;
  Schema schema = align_fields(parts);
  return Dataset(std::make_shared<Concat>(
      joined(parts), Description::of(parts, std::move(schema), Hash().add("concat"))));
}

}  // namespace feedline
