#include "storage/source.h"

#include <feedline/config.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "core/bytes.h"
#include "core/error.h"
#include "core/progress.h"
#include "storage/prefetch/gatherer.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kWindowBytes = std::int64_t{64} << 10;
constexpr std::int64_t kSmallestInflateLimit = std::int64_t{64} << 20;
constexpr std::size_t kCheckedHeadBytes = std::size_t{1} << 20;
// After a longer pause the file may have changed, and a look at it costs little beside the pause.
constexpr auto kLongestPause = std::chrono::microseconds(20);

/// What a thread has read ahead. It grows for as long as the reads follow one another.
class ReadAhead {
 public:
  void read(const Blob& blob, std::uint64_t blob_number, std::int64_t offset,
            std::span<std::byte> out) {
    const std::int64_t count = std::ssize(out);
    const bool follows = blob_number == blob_number_ && offset >= last_begin_ &&
                         offset <= last_end_ + ReadPlan::kNearBytes;
    if (blob_number != blob_number_) filled_ = 0;
    if (!follows) streak_begin_ = offset;
    blob_number_ = blob_number;
    last_begin_ = offset;
    last_end_ = offset + count;

    if (offset < begin_ || offset + count > begin_ + filled_) {
      const std::int64_t ahead =
          std::min({2 * (offset - streak_begin_), kWindowBytes, blob.size() - offset});
      if (ahead <= count || count > ReadPlan::kNearBytes) return blob.read(offset, out);
      window_.resize(kWindowBytes);
      filled_ = 0;
      blob.read(offset, std::span(window_).first(ahead));
      begin_ = offset;
      filled_ = ahead;
      used_at_ = Clock::now();
    } else if (const auto now = Clock::now(); now - std::exchange(used_at_, now) > kLongestPause) {
      used_at_ = {};  // So that the next read fails too, if this one does.
      blob.require_unchanged();
      used_at_ = now;
    }
    std::copy_n(window_.data() + (offset - begin_), count, out.data());
  }

  /// Reading a derived blob may make it again, which reads its own source on this thread.
  bool in_use = false;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point used_at_;
  std::uint64_t blob_number_ = 0;
  std::int64_t streak_begin_ = 0;
  std::int64_t last_begin_ = 0;
  std::int64_t last_end_ = 0;
  std::vector<std::byte> window_;
  std::int64_t begin_ = 0;
  std::int64_t filled_ = 0;
};

/// Writes the inflated bytes, and then one that tells how the stream ended.
void write_inflated(const Source& source, Compression compression, const Source::CheckHead& check,
                    const Sink& sink) {
  const std::int64_t limit = std::max(configure()["cache_bytes"].integer(), kSmallestInflateLimit);
  Progress progress("Inflating", source.size());
  std::string input;
  std::string head;
  std::int64_t consumed = 0;
  std::int64_t produced = 0;
  const auto next = [&] {
    input = source.peek(consumed, 4 * kWindowBytes);
    consumed += std::ssize(input);
    progress.advance(std::ssize(input));
    progress.poll();
    return std::string_view(input);
  };
  const StreamEnd end = inflate(compression, next, [&](std::string_view piece) {
    if (check && head.size() < kCheckedHeadBytes) {
      head += piece;
      if (head.size() >= kCheckedHeadBytes) check(head);
    }
    produced += std::ssize(piece);
    require(produced <= limit,
            "it inflates to more than cache_bytes ({}): raise that, or decompress the file", limit);
    sink(as_bytes(piece));
  });
  sink(std::as_bytes(std::span(&end, 1)));
}

}  // namespace

Source::Source(const FileSystem& fs, const std::string& path) {
  const FileStatus found = fs.status(path);
  set_blob(fs.open_blob(path, found));
  identity_.add(path).add(found.version());
}

void Source::set_blob(std::shared_ptr<const Blob> blob) {
  static std::atomic<std::uint64_t> count = 0;
  blob_ = std::move(blob);
  blob_number_ = ++count;
  begin_ = 0;
  size_ = blob_->size();
}

Source Source::converted(std::string_view form,
                         std::function<void(const Source&, const Sink&)> write) const {
  Source result = *this;
  result.identity_.add(form);
  result.set_blob(converted_blob(
      result.identity_.value(),
      [source = *this, write = std::move(write)](const Sink& sink) { write(source, sink); },
      blob_));
  return result;
}

Source Source::inflated(Compression compression, const CheckHead& check) const {
  if (compression == Compression::none || size_ == 0) return *this;
  Source result = converted(fmt::format("inflated {}", static_cast<int>(compression)),
                            [compression, check](const Source& source, const Sink& sink) {
                              write_inflated(source, compression, check, sink);
                            });
  result.blob_->read(--result.size_, std::as_writable_bytes(std::span(&result.end_, 1)));
  return result;
}

Source Source::unpacked(const CheckHead& check) const {
  Source result = inflated(sniff_compression(peek(0, 4)), check);
  if (result.end_ == StreamEnd::damaged) fail<DataError>("{}", describe(result.end_));
  return result;
}

Source Source::local() const {
  if (!is_remote()) return *this;
  return converted("copy", [](const Source& source, const Sink& sink) {
    Progress progress("Fetching", source.size());
    for (std::int64_t offset = 0; offset < source.size(); progress.poll()) {
      const std::string piece = source.peek(offset, 16 * kWindowBytes);
      sink(as_bytes(piece));
      offset += std::ssize(piece);
      progress.advance(std::ssize(piece));
    }
  });
}

Source Source::without_read_ahead() const {
  Source result = *this;
  result.reads_ahead_ = false;
  return result;
}

Source Source::part(std::int64_t offset, std::int64_t size) const {
  require(offset, size);
  Source result = *this;
  result.begin_ += offset;
  result.size_ = size;
  result.identity_.add(offset).add(size);
  return result;
}

void Source::require(std::int64_t offset, std::int64_t count) const {
  if (offset < 0 || count < 0 || count > size_ - offset) {
    fail<DataError>("it is cut short: {} bytes from byte {} on are needed, but the data ends at {}",
                    count, offset, size_);
  }
}

void Source::read(std::int64_t offset, std::span<std::byte> out, const Gatherer* gatherer) const {
  require(offset, std::ssize(out));
  if (out.empty() || (gatherer != nullptr && gatherer->serve(*blob_, begin_ + offset, out))) return;
  if (!reads_ahead_) return blob_->read_alone(begin_ + offset, out);
  thread_local ReadAhead ahead;
  if (ahead.in_use || is_remote()) return blob_->read(begin_ + offset, out);
  ahead.in_use = true;
  const std::unique_ptr<bool, void (*)(bool*)> release(&ahead.in_use,
                                                       [](bool* flag) { *flag = false; });
  ahead.read(*blob_, blob_number_, begin_ + offset, out);
}

Tensor Source::bytes(std::int64_t offset, std::int64_t count, const Gatherer* gatherer) const {
  require(offset, count);
  Tensor result = Tensor::empty(DType::uint8, {count});
  read(offset, result.bytes(), gatherer);
  return result;
}

void Source::plan(const std::int64_t* row, ReadPlan& reads) const {
  reads.add_row({blob_.get(), begin_, size_}, row);
}

void Source::plan(std::int64_t offset, std::int64_t count, ReadPlan& reads) const {
  if (offset >= 0 && count > 0 && count <= size_ - offset)
    reads.add(*blob_, begin_ + offset, count);
}

std::string Source::peek(std::int64_t offset, std::int64_t count, const Gatherer* gatherer) const {
  if (offset >= size_) return {};
  std::string result(std::min(count, size_ - offset), '\0');
  read(offset, std::as_writable_bytes(std::span(result)), gatherer);
  return result;
}

}  // namespace feedline::storage
