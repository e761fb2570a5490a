#include <feedline/config.h>
#include <feedline/dataset.h>

#include "core/error.h"
#include "core/parallel.h"

namespace feedline {

Dataset Dataset::filter(const std::function<bool(const Sample&)>& keep,
                        const std::vector<std::string>& fields) const {
  const Dataset judged = fields.empty() ? *this : select(fields);
  require(
      !judged.reader()->is_random(),
      "cannot filter by a field that a random op or a mix changes in every epoch: filter first");
  std::vector<std::uint8_t> is_kept(size());
  Progress progress("Filtering", size());
  parallel_runs(size(), usable_cpus(), progress, [&](auto begin, auto end) {
    for (auto index = begin; index < end; ++index) is_kept[index] = keep(judged[index]) ? 1 : 0;
    progress.advance(end - begin);
  });
  std::vector<std::int64_t> indices;
  for (std::int64_t index = 0; index < size(); ++index) {
    if (is_kept[index] != 0) indices.push_back(index);
  }
  return take(std::move(indices));
}

}  // namespace feedline
