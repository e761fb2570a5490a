#include <feedline/argument.h>
#include <feedline/config.h>
#include <feedline/format.h>

#include "handles.h"
#include "options.h"

using namespace feedline;
using namespace feedline::c;

namespace {

Dataset open_dataset(const char* path, fl_options options) {
  std::vector<std::string> paths;
  std::string format;
  Options own;
  for (const auto& [name, value] : to_options(options)) {
    if (name == "path") {
      convert(value, paths);
    } else if (name == "format") {
      convert(value, format);
    } else {
      own.append(name, value);
    }
  }
  if (path != nullptr) paths.emplace(paths.begin(), path);
  return format.empty() ? open(paths, own) : open_as(format, paths, own);
}

Value describe(const Feature& feature) {
  Value::List shape(feature.shape.rank());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (feature.shape[axis] != kVariable) shape[axis] = feature.shape[axis];
  }
  return Value::Map{{"dtype", std::string(to_string(feature.dtype))}, {"shape", shape}};
}

Batch read_sample(const Dataset& dataset, std::int64_t index) {
  Named<Column> columns;
  for (const auto& [name, tensor] : dataset[index]) columns.append(name, tensor);
  return {std::move(columns), Tensor::scalar(index < 0 ? index + dataset.size() : index),
          Tensor::scalar(true)};
}

/// "false" in place of the names leaves the annotations of that kind behind.
bool take_false(std::vector<std::string>& names) { return std::erase(names, "false") > 0; }

MapOptions map_options(fl_options given) {
  MapOptions options;
  std::optional<FlipPairs> flip_pairs;
  OptionReader(given)
      .read("to", options.to)
      .read("boxes", options.boxes)
      .read("masks", options.masks)
      .read("keypoints", options.keypoints)
      .read("flip_pairs", flip_pairs)
      .read("mask_fill", options.mask_fill)
      .finish();
  options.leave_boxes = options.boxes == "false";
  if (options.leave_boxes) options.boxes.clear();
  options.leave_masks = take_false(options.masks);
  options.leave_keypoints = take_false(options.keypoints);
  options.no_flip_pairs = flip_pairs && flip_pairs->empty();
  options.flip_pairs = flip_pairs.value_or(FlipPairs());
  return options;
}

/// A shape in which null takes a whole axis.
struct Extents {
  Shape shape;

  friend void convert(const Value& value, Extents& out) {
    out.shape = conversion(Of<Shape>()).read("it", parsed(value));
  }
};

}  // namespace

const char* fl_last_error() { return last_error.c_str(); }

// The version is a literal, so a NUL follows it.
const char* fl_version() { return version().data(); }

fl_status fl_configure(fl_options settings) {
  return guarded([&] { configure(to_options(settings)); });
}

void fl_string_free(char* string) { delete[] string; }

fl_status fl_open(const char* path, fl_options options, fl_dataset** dataset) {
  return result(dataset, [&] { return new fl_dataset{open_dataset(path, options)}; });
}

fl_status fl_dataset_size(const fl_dataset* dataset, int64_t* size) {
  return result(size, [&] { return of(dataset).size(); });
}

fl_status fl_dataset_describe(const fl_dataset* dataset, char** json) {
  return result(json, [&] {
    Value::Map schema;
    for (const auto& [name, feature] : of(dataset).schema()) schema.append(name, describe(feature));
    return new_json(Value::Map{{"schema", schema}, {"metadata", of(dataset).metadata()}});
  });
}

fl_status fl_dataset_explain(const fl_dataset* dataset, char** text) {
  return result(text, [&] { return new_string(of(dataset).explain()); });
}

fl_status fl_dataset_read(const fl_dataset* dataset, int64_t index, fl_batch** sample) {
  return result(sample, [&] { return new fl_batch{read_sample(of(dataset), index)}; });
}

fl_status fl_dataset_select(const fl_dataset* dataset, const char* const* fields,
                            fl_dataset** selected) {
  return result(selected, [&] {
    std::vector<std::string> names;
    for (given(fields, "the list of fields"); *fields != nullptr; ++fields)
      names.emplace_back(*fields);
    return new fl_dataset{of(dataset).select(names)};
  });
}

fl_status fl_dataset_map(const fl_dataset* dataset, const char* field, fl_op* const* ops,
                         size_t op_count, fl_options options, fl_dataset** mapped) {
  return result(mapped, [&] {
    Ops chain;
    for (const fl_op* op : std::span(given(ops, "the list of ops"), op_count))
      chain.push_back(of(op));
    return new fl_dataset{of(dataset).map(given(field, "the field"), chain, map_options(options))};
  });
}

fl_status fl_dataset_mosaic(const fl_dataset* dataset, fl_options options, fl_dataset** mosaics) {
  return result(mosaics, [&] {
    MosaicOptions mosaic;
    OptionReader(options)
        .read("size", mosaic.size)
        .read("p", mosaic.p)
        .read("tile_size", mosaic.tile_size)
        .read("fill", mosaic.fill)
        .read("mask_fill", mosaic.mask_fill)
        .read("image", mosaic.image)
        .finish();
    return new fl_dataset{of(dataset).mosaic(mosaic)};
  });
}

fl_status fl_dataset_patches(const fl_dataset* dataset, fl_options options, fl_dataset** patches) {
  return result(patches, [&] {
    Extents shape;
    Extents stride;
    std::vector<std::string> fields;
    OptionReader(options)
        .read("shape", shape)
        .read("stride", stride)
        .read("fields", fields)
        .finish();
    return new fl_dataset{of(dataset).patches(shape.shape, stride.shape, fields)};
  });
}

fl_status fl_dataset_pack(const fl_dataset* dataset, fl_options options, fl_dataset** packed) {
  return result(packed, [&] {
    std::vector<std::string> fields;
    PackOptions packing;
    OptionReader(options)
        .read("fields", fields)
        .read("length", packing.length)
        .choose("method", packing.method, {"best_fit", "concat"})
        .read("pad", packing.pad)
        .finish();
    return new fl_dataset{of(dataset).pack(fields, packing)};
  });
}

fl_status fl_dataset_repeat(const fl_dataset* dataset, int64_t times, fl_dataset** repeated) {
  return result(repeated, [&] { return new fl_dataset{of(dataset).repeat(times)}; });
}

void fl_dataset_free(fl_dataset* dataset) { delete dataset; }
