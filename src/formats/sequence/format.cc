#include <algorithm>

#include "containers/clips.h"
#include "containers/files/filters.h"
#include "containers/files/folders.h"
#include "containers/files/reader.h"
#include "containers/layout/splits.h"
#include "core/bytes.h"
#include "core/choose.h"
#include "core/row.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "formats/registry/built_in.h"
#include "formats/sequence/streams.h"
#include "media/image/image.h"
#include "media/image/value_range.h"
#include "storage/path.h"

namespace feedline {
namespace {

enum class ImageType : std::uint8_t { rgb, bgr, gray, ycbcr };

/// BT.601 in the limited range, as DALI has it.
void to_ycbcr(std::uint8_t* pixel) {
  const float red = pixel[0];
  const float green = pixel[1];
  const float blue = pixel[2];
  pixel[0] = 16.5F + (0.256788F * red) + (0.504129F * green) + (0.097906F * blue);
  pixel[1] = 128.5F - (0.148223F * red) - (0.290993F * green) + (0.439216F * blue);
  pixel[2] = 128.5F + (0.439216F * red) - (0.367788F * green) - (0.071427F * blue);
}

void convert(std::span<std::uint8_t> rgb, ImageType type) {
  if (type != ImageType::bgr && type != ImageType::ycbcr) return;
  for (std::size_t at = 0; at < rgb.size(); at += 3) {
    if (type == ImageType::bgr) {
      std::swap(rgb[at], rgb[at + 2]);
    } else {
      to_ycbcr(&rgb[at]);
    }
  }
}

class SequenceReader final : public Reader {
 public:
  SequenceReader(FileCatalog catalog, const Options& options)
      : grid_(ClipGrid::of(options)),
        type_(choose<ImageType>("image_type", to_lower(options["image_type"].string()),
                                {"rgb", "bgr", "gray", "ycbcr"})),
        options_hash_(Hash().add(to_json(options))),
        streams_(find_streams(
            catalog.names,
            choose<StreamRule>("streams", options["streams"].string(), {"names", "folders"}))),
        files_(make_file_reader(std::move(catalog), "frame")) {
    const bool decodes = options["decode"].boolean();
    require(decodes || type_ == ImageType::rgb, "image_type needs decode=True");
    const Shape pixels = {grid_.length, kVariable, kVariable, type_ == ImageType::gray ? 1 : 3};
    schema_ = {{"frames", decodes ? Feature{.shape = pixels, .layout = Layout::thwc}
                                  : Feature{DType::bytes, {grid_.length}}},
               {"label", files_->schema()["label"]},
               {"frame_numbers", {DType::int64, {grid_.length}}}};
    count_clips(short_videos(options));
    if (decodes) {
      media::refuse_unstated_range(Dataset(files_), {},
                                   "pass decode=False, and map image.decode(max_value=4095)");
    }
  }

  std::int64_t size() const override { return starts_.back(); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "sequence"; }
  std::string source(std::int64_t index) const override { return files_->source(file(index, 0)); }
  std::string name(std::int64_t index) const override { return files_->name(file(index, 0)); }

  std::int64_t group(std::int64_t index) const override {
    return static_cast<std::int64_t>(runs_[run_of(index)].stream);
  }

  Metadata metadata() const override {
    Value::List too_short;
    for (const FrameRun& run : runs_) {
      if (run.length < grid_.span())
        too_short.emplace_back(files_->name(streams_[run.stream].files[run.first]));
    }
    Metadata all = files_->metadata();
    all.append("streams", streams_.size());
    all.append("short_streams", too_short);
    return all;
  }

  std::uint64_t fingerprint() const override {
    return Hash()
        .add(files_->fingerprint())
        .add(grid_.length)
        .add(grid_.stride)
        .add(grid_.step)
        .value();
  }
  std::optional<std::uint64_t> content_hash() const override {
    return Hash(options_hash_).add(files_->content_hash().value_or(0)).value();
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    for (std::int64_t i = 0; field == 0 && i < grid_.length; ++i)
      files_->plan_reads(file(index, i), 0, plan);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (Slot* frames = row[0]) {
      frames->feature().dtype == DType::bytes ? read_files(index, *frames)
                                              : read_pixels(index, context, *frames);
    }
    if (Slot* label = row[1]) read_field(file(index, 0), 1, *label);
    if (Slot* slot = row[2]) {
      auto* numbers = reinterpret_cast<std::int64_t*>(slot->allocate({grid_.length}).data());
      for (std::int64_t i = 0; i < grid_.length; ++i) numbers[i] = frame_number(index, i);
    }
  }

 private:
  /// A part of a stream that has no gap.
  struct FrameRun {
    std::size_t stream;
    std::int64_t first;
    std::int64_t length;
  };

  void count_clips(ShortVideos short_runs) {
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
      std::int64_t first = 0;
      for (const std::int64_t end : streams_[stream].run_ends) {
        runs_.push_back({stream, first, end - first});
        // An image on its own, such as a cover, is no video.
        const std::int64_t fewest = short_runs == ShortVideos::pad && end - first > 1 ? 1 : 0;
        starts_.push_back(starts_.back() + std::max(fewest, grid_.count(end - first)));
        first = end;
      }
    }
    if (size() > 0) return;
    fail<DataError>(
        "{}: a clip spans {} frames, but the longest stream has {} without a gap: lower "
        "sequence_length or stride, or pass streams='folders'",
        storage::folder_of(files_->source(0)), grid_.span(),
        std::ranges::max(runs_, {}, &FrameRun::length).length);
  }

  std::size_t run_of(std::int64_t index) const {
    return std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
  }

  std::int64_t frame_number(std::int64_t index, std::int64_t position) const {
    const std::size_t run = run_of(index);
    return runs_[run].first +
           std::min(grid_.frame(index - starts_[run], position), runs_[run].length - 1);
  }

  std::int64_t file(std::int64_t index, std::int64_t position) const {
    return streams_[runs_[run_of(index)].stream].files[frame_number(index, position)];
  }

  void read_field(std::int64_t number, std::size_t field, Slot& slot) const {
    RowBuilder row(files_->schema().size());
    row[field] = &slot;
    files_->read(number, {}, row.row());
  }

  Tensor bytes_of(std::int64_t number) const {
    Slot bytes(files_->schema().at(0));
    read_field(number, 0, bytes);
    return bytes.take();
  }

  void read_files(std::int64_t index, Slot& slot) const {
    std::vector<Tensor> files;
    std::vector<std::string_view> items;
    items.reserve(grid_.length);
    for (std::int64_t i = 0; i < grid_.length; ++i)
      items.push_back(as_text(files.emplace_back(bytes_of(file(index, i))).bytes()));
    slot.set(Tensor::strings(DType::bytes, items));
  }

  void read_pixels(std::int64_t index, const Context& context, Slot& slot) const {
    const image::DecodeOptions decoding{type_ == ImageType::gray ? image::Mode::gray
                                                                 : image::Mode::rgb};
    image::Size size;
    std::uint8_t* out = nullptr;
    for (std::int64_t i = 0; i < grid_.length; ++i) {
      const Tensor bytes = bytes_of(file(index, i));
      const Stopwatch stopwatch(context.transform_time);
      with_context([&] { return files_->source(file(index, i)); },
                   [&] {
                     const auto image = media::open_image(bytes.span<std::uint8_t>(), decoding);
                     const media::Image::Header header = image->header();
                     if (i == 0) {
                       size = header.size;
                       const Shape shape = {grid_.length, size.height, size.width, header.channels};
                       out = reinterpret_cast<std::uint8_t*>(slot.allocate(shape).data());
                     } else if (header.size != size) {
                       fail<DataError>("its shape is ({}, {}), but its clip starts with ({}, {})",
                                       header.size.height, header.size.width, size.height,
                                       size.width);
                     }
                     const auto region = image->region({0, 0, size.height, size.width}, 1);
                     std::uint8_t* const frame = out;
                     for (int y = 0; y < size.height; ++y)
                       out = std::copy_n(region.pixels.row(y), region.pixels.row_bytes(), out);
                     convert({frame, out}, type_);
                   });
    }
  }

  ClipGrid grid_;
  ImageType type_;
  Hash options_hash_;
  std::vector<Stream> streams_;
  std::shared_ptr<const Reader> files_;
  std::vector<FrameRun> runs_;
  /// The first clip of each run.
  std::vector<std::int64_t> starts_ = {0};
  Schema schema_;
};

std::shared_ptr<const Reader> open_sequence(const OpenRequest& request) {
  const Options& options = request.options;
  std::vector<std::string> paths = request.paths;
  require(!options["sequence_length"].is_null(), "give sequence_length, the frames in a clip");
  if (!options["file_root"].is_null())
    paths.push_back(storage::absolute(options["file_root"].string()));
  require(!paths.empty(), "give a path or file_root");
  return std::make_shared<SequenceReader>(scan_folders(request.file_system, paths, options),
                                          options);
}

/// With a length, it takes what the `file` format would.
int claim_sequence_options(const Options& given) {
  if (!is_given(given, "sequence_length")) return claims::none;
  return (any_given(given, {"file_filters", "files"}) ? claims::certain : claims::fallback) + 1;
}

}  // namespace

Format sequence_format() {
  using enum OptionType;
  return {
      .name = "sequence",
      .summary = "Clips from folders of frames: the fields frames, label and frame_numbers.",
      .options =
          {
              {"file_root", path, {}, "The folder to scan."},
              {"sequence_length", integer, {}, "The frames in a clip."},
              {"stride", integer, 1, "The distance between a clip's frames."},
              {"step", integer, {}, "The distance between clips. By default they do not overlap."},
              {"short", string, "pad",
               "A stream shorter than a clip: pad repeats its last frame; or skip."},
              {"streams", string, "names",
               "names tells videos and gaps by the files' names; with folders, each folder is "
               "one."},
              {"image_type", string, "RGB", "RGB, BGR, GRAY or YCbCr."},
              {"decode", boolean, true, "False gives the frames' files, for image.decode()."},
              {"file_filters", strings, globs_of(MediaKind::image),
               "Globs on the names of scanned files."},
              {"dir_filters", strings, Value::List{}, "Globs on the names of class folders."},
              {"case_sensitive_filter", boolean, false, "Whether the filters tell A from a."},
              {"classes", json, {}, "Class names in label order, or a map from name to label."},
          },
      .open = with_split_classes(open_sequence),
      .claim_options = claim_sequence_options,
  };
}

}  // namespace feedline
