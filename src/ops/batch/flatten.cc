#include <feedline/batch_ops.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "ops/batch/op.h"

namespace feedline::batch {
namespace {

constexpr std::int64_t kIgnoredLabel = -100;

using Entry = Named<Column>::Entry;

bool is_sequence(const Feature& feature) {
  return feature.shape.rank() == 1 && item_size(feature.dtype) != 0;
}

std::vector<Tensor> rows_of(const Column& column) {
  const auto* stacked = std::get_if<Tensor>(&column);
  if (stacked == nullptr) return std::get<1>(column);
  std::vector<Tensor> rows;
  rows.reserve(stacked->shape()[0]);
  for (std::int64_t row = 0; row < stacked->shape()[0]; ++row) rows.push_back(stacked->row(row));
  return rows;
}

std::int64_t tokens_in(const Tensor& row) {
  return row.dtype() == DType::none ? 0 : row.shape()[0];
}

/// Where each document starts, and where the last ends. Padding is a document of its own.
std::vector<std::int32_t> document_bounds(const std::vector<Tensor>& rows, bool are_segment_ids) {
  std::vector<std::int32_t> bounds = {0};
  for (const Tensor& row : rows) {
    const std::int32_t start = bounds.back();
    if (start + tokens_in(row) > INT32_MAX)
      throw DataError("a batch has more tokens than int32 can count");
    if (are_segment_ids) {
      const Tensor converted = row.to(DType::int32);
      const std::span ids = converted.span<std::int32_t>();
      for (std::int32_t i = 1; i < std::ssize(ids); ++i) {
        if (ids[i] != ids[i - 1]) bounds.push_back(start + i);
      }
    }
    if (tokens_in(row) > 0) bounds.push_back(static_cast<std::int32_t>(start + tokens_in(row)));
  }
  return bounds;
}

Tensor joined(const Entry& field, DType dtype, const std::vector<Tensor>& model,
              std::int64_t total) {
  const Tensor result = Tensor::empty(dtype, {1, total});
  std::byte* out = result.data();
  for (std::size_t i = 0; const Tensor& row : rows_of(field.value)) {
    if (tokens_in(row) != tokens_in(model[i++]))
      fail<DataError>("field '{}' differs in length from the other fields", field.name);
    if (tokens_in(row) > 0) out = std::ranges::copy(row.to(dtype).bytes(), out).out;
  }
  return result;
}

class Flatten final : public BatchOp {
 public:
  Schema bind(Schema fields) const override {
    Schema result;
    for (const auto& [name, feature] : fields) {
      require(is_sequence(feature),
              "field '{}' is {}, and not a vector of tokens: select() the others", name,
              to_string(feature));
      if (name != "segment_ids")
        result.append(name, {name == "labels" ? DType::int64 : feature.dtype, {kVariable}});
    }
    result.set("position_ids", {DType::int64, {kVariable}});
    return result;
  }

  void run(const Schema& fields, const Rows& rows, Random /*random*/) const override {
    const std::optional<std::size_t> segments = fields.find("segment_ids");
    const std::vector<Entry> given = std::exchange(rows.columns, {});
    const std::vector<Tensor> model = rows_of(
        std::ranges::find(given, fields.at(segments.value_or(0)).name, &Entry::name)->value);
    const std::vector<std::int32_t> bounds = document_bounds(model, segments.has_value());
    const std::int64_t total = bounds.back();
    for (const Entry& field : given) {
      require(fields.contains(field.name), "it pads nothing: leave pad= out");
      if (field.name == "segment_ids" || field.name == "position_ids") continue;
      const bool is_labels = field.name == "labels";
      const Tensor flat =
          joined(field, is_labels ? DType::int64 : fields[field.name].dtype, model, total);
      if (is_labels) hide_labels(flat.span<std::int64_t>(), bounds, model, rows.valid);
      rows.columns.push_back({field.name, flat});
    }
    add_bounds(bounds, rows.columns);
  }

 private:
  /// Those at the start of a document, and all of a row that is not valid.
  static void hide_labels(std::span<std::int64_t> labels, const std::vector<std::int32_t>& bounds,
                          const std::vector<Tensor>& rows, std::span<const bool> valid) {
    for (std::size_t i = 0; i + 1 < bounds.size(); ++i) labels[bounds[i]] = kIgnoredLabel;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!valid[row]) std::ranges::fill(labels.first(tokens_in(rows[row])), kIgnoredLabel);
      labels = labels.subspan(tokens_in(rows[row]));
    }
  }

  static void add_bounds(const std::vector<std::int32_t>& bounds, std::vector<Entry>& columns) {
    const Tensor positions = Tensor::empty(DType::int64, {1, bounds.back()});
    const Tensor documents = Tensor::empty(DType::int32, {1, bounds.back()});
    std::int64_t longest = 0;
    for (std::int32_t i = 0; i + 1 < std::ssize(bounds); ++i) {
      const std::int64_t count = bounds[i + 1] - bounds[i];
      const std::span own = positions.span<std::int64_t>().subspan(bounds[i], count);
      std::iota(own.begin(), own.end(), 0);
      std::ranges::fill(documents.span<std::int32_t>().subspan(bounds[i], count), i);
      longest = std::max(longest, count);
    }
    columns.insert(columns.end(), {{"position_ids", positions},
                                   {"seq_idx", documents},
                                   {"cu_seq_lens_q", Tensor::vector(bounds)},
                                   {"cu_seq_lens_k", Tensor::vector(bounds)},
                                   {"max_length_q", Tensor::scalar(longest)},
                                   {"max_length_k", Tensor::scalar(longest)}});
  }
};

}  // namespace

OpDefinition flatten_op() {
  return {
      .name = "batch.flatten",
      .summary =
          "Joins the rows of a batch into one, in the form that FlashAttention takes.\n\nIt goes "
          "in the loader's `batch_ops`, "
          "and takes packed rows or single documents. It gives `position_ids`, `seq_idx`, "
          "`cu_seq_lens_q`, `cu_seq_lens_k`, "
          "`max_length_q` and `max_length_k`, as transformers' `DataCollatorWithFlattening` does.",
      .options = {},
      .factory = constructor<Flatten>()};
}

OpPtr flatten() { return flatten_op().create_from(std::monostate{}); }

}  // namespace feedline::batch
