#include "storage/remote/object.h"

#include <unistd.h>

#include <algorithm>
#include <deque>

#include "core/hash.h"
#include "storage/remote/block_cache.h"
#include "storage/remote/prefetched.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kShortestPart = std::int64_t{128} << 10;
constexpr std::int64_t kFurthestAhead = std::int64_t{8} << 20;
constexpr std::int64_t kPartsAhead = 4;

std::int64_t block_start(std::int64_t offset) { return offset - (offset % kCachedBlockBytes); }

}  // namespace

/// The parts of an object around a thread's last unplanned read.
class RemoteObject::Stream {
 public:
  std::shared_ptr<Transfer> part_at(const RemoteObject& object, std::int64_t offset,
                                    std::int64_t count) {
    if (!follows(object, offset)) {
      *this = {};
      object_ = object.key_;
      client_ = object.client_;
      next_ = offset;
    } else if (offset >= part_end_) {
      lead_ = std::max(std::min(4 * lead_, kFurthestAhead), 4 * kShortestPart);
    }
    // The part before stays, since formats step back from a header to the data before it.
    while (parts_.size() > 1 && parts_[1]->end() <= offset) parts_.pop_front();
    const std::int64_t reach = std::min(std::max(count, lead_), kFurthestAhead);
    next_ = std::max(next_, offset);
    while (next_ < std::min(offset + reach, object.size())) {
      std::int64_t length = std::max(reach / kPartsAhead, kShortestPart);
      if (count <= kCachedBlockBytes) length = std::max(length, offset + count - next_);
      if (object.uses_cache()) {
        next_ = block_start(next_);
        length = kCachedBlockBytes;
      }
      if (!object.uses_cache() || next_ <= offset || !has_block(object_, next_))
        parts_.push_back(object.start(next_, length, Urgency::awaited));
      next_ += length;
    }
    std::shared_ptr<Transfer> part = find(offset);
    part_end_ = std::max(part_end_, part->end());
    return part;
  }

 private:
  bool follows(const RemoteObject& object, std::int64_t offset) const {
    if (object.key_ != object_ || process_ != getpid()) return false;
    // Many servers make their ETag of the size and the second, so a new dataset asks again.
    if (client_.lock() != object.client_) return false;
    if (offset >= next_) return offset < next_ + (kFurthestAhead / kPartsAhead);
    const std::shared_ptr<Transfer> part = find(offset);
    return part && part->failure() == nullptr;
  }

  std::shared_ptr<Transfer> find(std::int64_t offset) const {
    const auto found =
        std::ranges::find_if(parts_, [&](auto& part) { return part->holds(offset); });
    return found != parts_.end() ? *found : nullptr;
  }

  pid_t process_ = getpid();
  std::uint64_t object_ = 0;
  std::weak_ptr<Client> client_;
  std::int64_t part_end_ = 0;  // Of the furthest part that has been read from.
  std::int64_t lead_ = 0;
  std::int64_t next_ = 0;
  std::deque<std::shared_ptr<Transfer>> parts_;
};

RemoteObject::RemoteObject(std::string url, const FileStatus& status, Client& client)
    : url_(std::move(url)),
      status_(status),
      client_(client.shared_from_this()),
      key_(Hash().add(url_).add(status.version()).value()) {}

std::shared_ptr<Transfer> RemoteObject::start(std::int64_t offset, std::int64_t count,
                                              Urgency urgency) const {
  return client_->start({url_, offset, std::min(count, size() - offset), status_}, urgency);
}

std::shared_ptr<Transfer> RemoteObject::fetch(std::int64_t offset, std::int64_t count) const {
  return client_->complete(start(offset, count, Urgency::awaited));
}

void RemoteObject::ask_early(std::int64_t offset, std::int64_t count,
                             std::vector<std::shared_ptr<Transfer>>& held) const {
  const std::int64_t end = offset + count;
  if (client_->lacks_ranges(url_) && (offset > 0 || count > kLongestPart || uses_cache())) return;
  const std::int64_t step = uses_cache() ? kCachedBlockBytes : kLongestPart;
  for (std::int64_t at = uses_cache() ? block_start(offset) : offset; at < end; at += step) {
    if (uses_cache() && (find_prefetched(key_, at) || has_block(key_, at))) continue;
    // Many samples may lie in one page, and are planned at different times.
    if (auto earlier = find_prefetched(key_, at);
        earlier && earlier->end() >= std::min(at + step, end)) {
      held.push_back(std::move(earlier));
      continue;
    }
    held.push_back(start(at, uses_cache() ? step : std::min(step, end - at), Urgency::ahead));
    add_prefetched(key_, held.back());
  }
}

void RemoteObject::read(std::int64_t offset, std::span<std::byte> out) const {
  read_all(offset, out, client_->lacks_ranges(url_));
}

void RemoteObject::read_alone(std::int64_t offset, std::span<std::byte> out) const {
  // The cache keeps whole blocks.
  read_all(offset, out, !uses_cache());
}

void RemoteObject::read_all(std::int64_t offset, std::span<std::byte> out, bool is_alone) const {
  std::vector<std::shared_ptr<Transfer>> parts;
  if (is_alone && std::ssize(out) > kLongestPart) ask_early(offset, std::ssize(out), parts);
  while (!out.empty()) {
    const std::int64_t count = read_some(offset, out, is_alone);
    offset += count;
    out = out.subspan(count);
  }
}

std::int64_t RemoteObject::read_some(std::int64_t offset, std::span<std::byte> out,
                                     bool is_alone) const {
  std::shared_ptr<Transfer> part = find_prefetched(key_, offset);
  if (!part && uses_cache()) {
    const auto count = std::min(std::ssize(out), block_start(offset) + kCachedBlockBytes - offset);
    if (read_from_block(key_, offset, out.first(count))) return count;
  }
  thread_local Stream stream;
  if (!part)
    part = is_alone ? start(offset, std::ssize(out), Urgency::awaited)
                    : stream.part_at(*this, offset, std::ssize(out));
  part = client_->complete(part);

  const std::int64_t begin = part->order().offset;
  const bool is_block = begin == block_start(begin) &&
                        std::ssize(part->bytes()) == std::min(kCachedBlockBytes, size() - begin);
  if (uses_cache() && is_block && part->claim()) store_block(key_, begin, part->bytes());
  const std::span<const std::byte> there = part->bytes().subspan(offset - begin);
  const std::int64_t count = std::min(std::ssize(out), std::ssize(there));
  std::copy_n(there.data(), count, out.data());
  return count;
}

}  // namespace feedline::storage
