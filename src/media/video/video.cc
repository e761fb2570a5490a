#include "media/video/video.h"

#include "core/settings.h"

namespace feedline::media {
namespace {

std::string read_text(const ffmpeg::Input& input, std::int64_t offset, std::int64_t count) {
  std::string text(count, '\0');
  if (count > 0) input.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace

Video::Video(const storage::Source& file, std::optional<int> stream)
    : file_{file.size(), [file](std::int64_t offset, auto out) { file.read(offset, out); }} {
  Hash key = file.identity();
  key.add("video").add(kVideoIndexVersion).add(ffmpeg::module().version()).add(stream.value_or(-1));
  identity_ = key.value();
  const auto blob =
      storage::derived_blob(key.value(), [input = file_, stream](const storage::Sink& sink) {
        write_video_index(input, stream, sink);
      });
  index_ = {blob->size(), [blob](std::int64_t offset, auto out) { blob->read(offset, out); }};
  read_footer();
}

Video::Video(std::span<const std::byte> file, std::optional<int> stream)
    : file_(ffmpeg::input_of(file)) {
  const auto index = std::make_shared<std::vector<std::byte>>();
  write_video_index(file_, stream, [&](std::span<const std::byte> bytes) {
    index->insert(index->end(), bytes.begin(), bytes.end());
  });
  index_ = {std::ssize(*index), [index](std::int64_t offset, auto out) {
              std::copy_n(index->data() + offset, out.size(), out.data());
            }};
  read_footer();
}

void Video::read_footer() {
  std::int64_t end = index_.size - std::int64_t{sizeof footer_};
  index_.read(end, std::as_writable_bytes(std::span(&footer_, 1)));
  check_image_size(footer_.height, footer_.width);
  end -= footer_.damage_bytes;
  damage_ = read_text(index_, end, footer_.damage_bytes);
  end -= footer_.parameter_bytes;
  parameters_ = read_text(index_, end, footer_.parameter_bytes);
  frames_ = {end - (footer_.frames * std::int64_t{sizeof(FrameEntry)}), footer_.frames};
  packets_ = {footer_.copied_bytes, footer_.packets};
}

Size Video::size(bool rotate) const {
  return rotate && footer_.orientation >= 5 ? Size(footer_.width, footer_.height)
                                            : Size(footer_.height, footer_.width);
}

ffmpeg::Packet Video::read_packet(std::int64_t number, bool is_first) const {
  const PacketEntry entry = packet(number);
  bytes_.resize(entry.size);
  (entry.is_copied ? index_ : file_).read(entry.offset, bytes_);
  const auto is_new = [&](const PacketEntry& before) {
    return before.update_size == 0 || before.update_offset != entry.update_offset;
  };
  update_.resize(is_first || is_new(packet(number - 1)) ? entry.update_size : 0);
  if (!update_.empty()) index_.read(entry.update_offset, update_);
  return {.bytes = bytes_, .update = update_, .is_key = entry.is_key};
}

}  // namespace feedline::media
