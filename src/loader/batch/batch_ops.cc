#include "loader/batch/batch_ops.h"

#include "core/error.h"
#include "core/view.h"
#include "loader/options.h"

namespace feedline {

BatchOps::BatchOps(const Schema& schema, const LoaderOptions& options) {
  if (options.batch_ops.empty()) return;
  require(has_batch_axis(options), "batch_ops need a batch_size or a batch_sampler");
  require(!options.as_lists, "batch_ops need stacked fields, and not lists");
  require_on_host(schema,
                  "batch_ops run on the host, so give the loader the device, and let them run");
  Schema fields = schema;
  for (const OpPtr& given : options.batch_ops) {
    auto op = std::dynamic_pointer_cast<const BatchOp>(given);
    require(op != nullptr, "batch_ops takes the ops of fl.batch, and {} goes to Dataset.map",
            given ? given->describe() : "null");
    bound_.push_back({op, fields});
    fields = with_context(op->describe(), [&] { return op->bind(fields); });
  }
}

void BatchOps::run(const BatchOp::Rows& rows, const Random& random) const {
  for (std::uint64_t position = 0; const auto& [op, fields] : bound_)
    op->run(fields, rows, random.fork_named("batch").fork(position++));
}

std::string BatchOps::explain() const {
  std::string lines;
  for (const Bound& bound : bound_) lines += fmt::format("each batch: {}\n", bound.op->describe());
  return lines;
}

}  // namespace feedline
