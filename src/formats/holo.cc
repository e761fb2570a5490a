#include "containers/array/rows.h"
#include "containers/shard_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "formats/registry/built_in.h"

// A header of 64 bytes, raw frames, and perhaps a footer of JSON.

namespace feedline {
namespace {

constexpr std::int64_t kHoloHeaderBytes = 64;
constexpr std::int64_t kLongestFooter = 1 << 20;
constexpr int kVersionWithKinds = 7;
constexpr char kMoments = 2;

media::StoredArray parse_frames(std::string_view header, const Value& byte_order, bool raw) {
  const auto version = load<std::uint16_t>(header, 4);
  const auto bits = load<std::uint16_t>(header, 6);
  if (!raw && bits != 8 && bits != 16 && bits != 32 && bits != 48)
    fail<DataError>("{} bits per pixel are not supported: raw=True gives each row's bytes", bits);
  const bool is_float = bits == 32 && version == kVersionWithKinds && header[29] == kMoments;
  media::StoredArray frames{bits == 8    ? DType::uint8
                            : is_float   ? DType::float32
                            : bits == 32 ? DType::uint32
                                         : DType::uint16,
                            {load<std::uint32_t>(header, 16), load<std::uint32_t>(header, 12),
                             load<std::uint32_t>(header, 8)},
                            kHoloHeaderBytes};
  if (raw) {
    if (bits == 0 || frames.shape[2] * bits % 8 != 0)
      fail<DataError>("a row of {} pixels of {} bits is no whole bytes", frames.shape[2], bits);
    frames.dtype = DType::uint8;
    frames.shape[2] = frames.shape[2] * bits / 8;
  } else if (bits == 48) {
    frames.shape.push_back(3);
  }
  if (frames.bytes() != load<std::int64_t>(header, 20)) {
    fail<DataError>("the header is damaged: frames of {} are not its {} bytes",
                    to_string(frames.shape), load<std::uint64_t>(header, 20));
  }
  // HoloFile's writer, known by its version and its padding, sets the flag without swapping
  // anything.
  const bool flag_is_wrong = version == 2 && header[29] == '0';
  frames.big_endian =
      byte_order.is_null() ? header[28] != 0 && !flag_is_wrong : byte_order.string() == "big";
  return frames;
}

/// Null if there is none. One that is not JSON comes as text, since the frames do not depend on it.
Value parse_footer(const std::string& footer) {
  if (footer.empty() || std::ssize(footer) > kLongestFooter) return {};
  try {
    return parse_json(footer);
  } catch (const OptionError&) {
    return footer;
  }
}

void require_holo(std::string_view head) {
  if (!head.starts_with("HOLO"))
    fail<DataError>("not a .holo file: it is {}", media::describe_content(head.substr(0, 512)));
}

std::unique_ptr<RowShard> open_holo(const FileSystem& fs, const std::string& path,
                                    const Options& options) {
  const storage::Source source = storage::Source(fs, path).unpacked(require_holo);
  const std::string header = source.peek(0, kHoloHeaderBytes);
  require_holo(header);
  source.require(0, kHoloHeaderBytes);
  media::StoredArray frames = parse_frames(header, options["byte_order"], options["raw"].boolean());
  const std::int64_t count = frames.shape[0];
  const Metadata metadata = {
      {"version", load<std::uint16_t>(header, 4)},
      {"bits_per_pixel", load<std::uint16_t>(header, 6)},
      {"frames", count},
      {"footer",
       parse_footer(source.peek(kHoloHeaderBytes + std::min(frames.bytes(), source.size()),
                                kLongestFooter + 1))}};

  const std::int64_t start = options["start_frame"].integer();
  const std::int64_t end = options["end_frame"].is_null() ? count : options["end_frame"].integer();
  require(0 <= start && start <= end && end <= count, "there are no frames from {} to {} among {}",
          start, end, count);
  if (start > 0) frames.offset += start * (frames.bytes() / count);
  frames.shape[0] = end - start;
  return std::make_unique<RowShard>(std::vector<RowArray>{{"frame", source, frames}}, metadata);
}

std::shared_ptr<const Reader> open_recordings(const OpenRequest& request) {
  const Value& order = request.options["byte_order"];
  require(order.is_null() || order == "little" || order == "big",
          "byte_order must be little or big");
  return make_row_reader(
      "holo", request, shard_files(request, {".holo"}),
      [options = request.options](const FileSystem& fs, const std::string& path) {
        return open_holo(fs, path, options);
      });
}

}  // namespace

Format holo_format() {
  return {
      .name = "holo",
      .summary = "Holovibes' recordings: the field frame, and the footer as metadata.",
      .options =
          {{"start_frame", OptionType::integer, 0, "The first frame of each file."},
           {"end_frame", OptionType::integer, {}, "The frame at which to stop, which is left out."},
           {"byte_order", OptionType::string, {}, "little or big, if the header's flag is wrong."},
           {"raw", OptionType::boolean, false, "Give each row's bytes as stored, at any depth."},
           samples_per_shard_option()},
      .open = open_recordings,
      .claim =
          [](const Probe& probe) {
            return claim_by_signature(probe.head.starts_with("HOLO"), probe, {".holo"});
          },
  };
}

}  // namespace feedline
