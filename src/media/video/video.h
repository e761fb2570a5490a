#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/image/pixels.h"
#include "media/video/index.h"
#include "storage/source.h"

namespace feedline::media {

/// A video stream with its index, which is paged in as it is used. For one thread.
class Video {
 public:
  /// The index is kept in the cache.
  Video(const storage::Source& file, std::optional<int> stream);
  /// `file` must outlive the video.
  Video(std::span<const std::byte> file, std::optional<int> stream);

  const IndexFooter& facts() const { return footer_; }
  /// The same for every opening of one stream of a file. None for bytes in memory.
  std::optional<std::uint64_t> identity() const { return identity_; }
  const std::string& parameters() const { return parameters_; }
  /// What is wrong after the last frame; empty if the file is valid.
  const std::string& damage() const { return damage_; }
  /// What the header claims.
  Size size(bool rotate) const;

  FrameEntry frame(std::int64_t number) const { return frames_.at(index_, number); }
  PacketEntry packet(std::int64_t number) const { return packets_.at(index_, number); }
  /// Its bytes are valid until the next call. It has its update only if `is_first` or it is new.
  ffmpeg::Packet read_packet(std::int64_t number, bool is_first) const;

 private:
  template <class Entry>
  struct Table {
    static constexpr std::int64_t kPageEntries = 256;

    Entry at(const ffmpeg::Input& index, std::int64_t number) {
      if (number < first || number >= first + std::ssize(page)) {
        // Neighbours on both sides are asked for next.
        const std::int64_t from = std::max<std::int64_t>(0, number - (kPageEntries / 4));
        std::vector<Entry> fresh(std::min(kPageEntries, size - from));
        index.read(offset + (from * std::int64_t{sizeof(Entry)}),
                   std::as_writable_bytes(std::span(fresh)));
        first = from;
        page = std::move(fresh);
      }
      return page[number - first];
    }

    std::int64_t offset = 0;
    std::int64_t size = 0;
    std::int64_t first = 0;
    std::vector<Entry> page{};
  };

  void read_footer();

  ffmpeg::Input file_;
  ffmpeg::Input index_;
  std::optional<std::uint64_t> identity_;
  IndexFooter footer_{};
  std::string parameters_;
  std::string damage_;
  mutable Table<PacketEntry> packets_;
  mutable Table<FrameEntry> frames_;
  mutable std::vector<std::byte> bytes_;
  mutable std::vector<std::byte> update_;
};

}  // namespace feedline::media
