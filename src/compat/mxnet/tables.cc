#include <feedline/format.h>

#include <algorithm>
#include <cmath>

#include "compat/mxnet/iterators.h"
#include "core/error.h"
#include "core/row.h"
#include "core/view.h"

// CSVIter, LibSVMIter and MNISTIter.

namespace feedline::compat::mxnet {
namespace {

using enum Parameter::Type;

/// The first field of a dataset under another name, with each value rewritten.
class Converted final : public View {
 public:
  using Convert = std::function<void(const Tensor& value, Slot& out)>;

  Converted(const Dataset& base, Schema::Entry field, Convert convert)
      : View(base), schema_{std::move(field)}, convert_(std::move(convert)) {}

  const Schema& schema() const override { return schema_; }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (row[0] == nullptr) return;
    Slot stored(base().schema().at(0));
    RowBuilder wanted(base().schema().size());
    wanted[0] = &stored;
    base().read(index, context, wanted.row());
    with_context([&] { return source_of(base(), index); },
                 [&] { convert_(stored.view(), *row[0]); });
  }

 private:
  Schema schema_;
  Convert convert_;
};

Dataset converted(const Dataset& base, Schema::Entry field, Converted::Convert convert) {
  return Dataset(std::make_shared<Converted>(base, std::move(field), std::move(convert)));
}

/// A field of zeros, as long as `like`.
Dataset zeros(const Dataset& like, const std::string& field, const Feature& feature) {
  const Tensor zero = Tensor::empty(feature.dtype, feature.shape);
  std::ranges::fill(zero.bytes(), std::byte{0});
  return readers::function(like.size(),
                           [field, zero](std::int64_t /*index*/) { return Sample{{field, zero}}; },
                           {{field, feature}});
}

/// Surplus labels are left out.
Dataset labels_for(const Dataset& data, const Dataset& labels, std::string_view path) {
  if (labels.size() < data.size())
    fail<DataError>("{}: it has {} labels for {} samples", path, labels.size(), data.size());
  return labels.slice(0, data.size());
}

/// An empty cell, which the reader gives as NaN, counts as no value.
void write_cells(const Tensor& cells, Slot& out) {
  Tensor values = cells;
  if (cells.dtype() == DType::float32) {
    const std::span<float> all = cells.span<float>();
    const std::size_t count =
        all.size() - std::ranges::remove_if(all, [](float x) { return std::isnan(x); }).size();
    values = Tensor(DType::float32, {static_cast<std::int64_t>(count)},
                    std::as_writable_bytes(all.first(count)));
  }
  const Shape& shape = out.feature().shape;
  if (values.shape()[0] != shape.elements()) {
    fail<DataError>("it has {} values, not counting empty cells and NaN, but the shape is {}",
                    values.shape()[0], to_string(shape));
  }
  std::ranges::copy(values.bytes(), out.allocate(shape).begin());
}

Samples open_csv(const Parameters& parameters) {
  const DType dtype = chosen_dtype(parameters, {DType::float32, DType::int32, DType::int64});
  const auto table = [&](const std::string& field) {
    const Options options = {{"header", false}, {"dtype", std::string(to_string(dtype))}};
    return converted(readers::csv(parameters.paths(field + "_csv"), options),
                     {field, {dtype, parameters.shape(field + "_shape")}}, write_cells);
  };
  const Dataset data = table("data");
  const std::string& labels = parameters.string("label_csv");
  return {zip({data, labels == "NULL" ? zeros(data, "label", {dtype})
                                      : labels_for(data, table("label"), labels)})};
}

Samples open_libsvm(const Parameters& parameters) {
  chosen_dtype(parameters, {DType::float32});
  require(parameters.boolean("round_batch"), "round_batch must be true");
  Named<std::int64_t> widths;
  const auto matrix = [&](const std::string& field) {
    const Shape shape = parameters.shape(field + "_shape");
    require(shape.rank() == 1, "{}_shape must have one axis, got {}", field, to_string(shape));
    widths.append(field, shape[0]);
    return readers::libsvm(parameters.paths(field + "_libsvm"),
                           {{"sparse", true}, {"zero_based", true}, {"num_features", shape[0]}});
  };
  const std::string& labels = parameters.string("label_libsvm");
  require((labels == "NULL") == (parameters.shape("label_shape").elements() == 1),
          "label_shape must exceed 1 with label_libsvm, and be (1,) without");

  const Dataset data = matrix("data");
  if (data.size() == 0) fail<DataError>("{}: it is empty", parameters.string("data_libsvm"));
  const Part part = part_by_bytes(parameters, data, Cut::lines);
  if (labels == "NULL") {
    if (!data.schema()["label"].is_fixed()) {
      fail<DataError>("{}: a line has several labels, which need label_libsvm",
                      parameters.string("data_libsvm"));
    }
    return {part.of(data.select({"data", "label"})), Order::stored, widths};
  }
  const Dataset label = matrix("label").select({"data"}).rename({{"data", "label"}});
  return {part.of(zip({data.select({"data"}), labels_for(data, label, labels)})), Order::stored,
          widths};
}

Samples open_mnist(const Parameters& parameters) {
  chosen_dtype(parameters, {DType::float32});
  const auto open = [&](const char* name, std::size_t rank) {
    Dataset rows = readers::idx(parameters.string(name));
    const Feature& row = rows.schema().at(0).value;
    if (row.dtype != DType::uint8 || row.shape.rank() != rank || !row.is_fixed()) {
      fail<DataError>("{}: it is no {} file: its samples are {}", parameters.string(name), name,
                      to_string(row));
    }
    return rows;
  };
  const auto scaled_by = [](float factor) {
    return [factor](const Tensor& levels, Slot& out) {
      std::ranges::transform(levels.span<std::uint8_t>(),
                             reinterpret_cast<float*>(out.allocate(out.feature().shape).data()),
                             [&](float level) { return level * factor; });
    };
  };
  const Dataset images = open("image", 2);
  const Dataset labels = labels_for(images, open("label", 0), parameters.string("label"));
  const Shape image = images.schema().at(0).value.shape;
  const Shape shape = parameters.boolean("flat") ? Shape{image.elements()} : image.with_front(1);
  const Dataset all = zip({converted(images, {"data", {DType::float32, shape}}, scaled_by(0x1p-8F)),
                           converted(labels, {"label", {DType::float32}}, scaled_by(1)),
                           zeros(images, "id", {DType::int64})});
  return {even_part(parameters, all).of(all),
          parameters.boolean("shuffle") ? Order::shuffled_once : Order::stored};
}

}  // namespace

Iterator csv_iterator() {
  return {"CSVIter", "Rows of numbers, with commas and no header.",
          joined({{{"data_csv", kString, nullptr, "A file, a folder, or a list with semicolons."},
                   {"data_shape", kShape, nullptr, "The shape of a row."},
                   {"label_csv", kString, "NULL", "The labels; by default zeros."},
                   {"label_shape", kShape, "[1]", "The shape of a label."}},
                  batch_parameters(),
                  prefetch_parameters()}),
          open_csv};
}

Iterator libsvm_iterator() {
  return {
      "LibSVMIter", "LibSVM's text as CSR matrices. Columns count from 0.",
      joined({{{"data_libsvm", kString, nullptr, "A file, a folder, or a list with semicolons."},
               {"data_shape", kShape, nullptr, "The number of columns."},
               {"label_libsvm", kString, "NULL", "A file whose pairs are the labels."},
               {"label_shape", kShape, "[1]", "The number of its columns."}},
              part_parameters(),
              batch_parameters(),
              prefetch_parameters()}),
      open_libsvm};
}

Iterator mnist_iterator() {
  return {"MNISTIter", "MNIST's files, with the pixels divided by 256.",
          joined({{{"image", kString, "./train-images-idx3-ubyte", "The images."},
                   {"label", kString, "./train-labels-idx1-ubyte", "The labels."},
                   {"batch_size", kInteger, "128", "A short last batch is dropped."},
                   {"shuffle", kBoolean, "1", "Shuffle once."},
                   {"flat", kBoolean, "0", "Give each image as a vector."},
                   {"seed", kInteger, "0", "Of the order."},
                   {"silent", kBoolean, "0", "Has no effect."}},
                  part_parameters(),
                  prefetch_parameters()}),
          open_mnist};
}

}  // namespace feedline::compat::mxnet
