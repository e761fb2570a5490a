#include "storage/prefetch/early_reads.h"

#include <feedline/error.h>

#include <algorithm>
#include <atomic>

#include "core/parallel.h"
#include "platform/files.h"
#include "platform/threads.h"
#include "storage/local/file.h"
#include "storage/remote/block_cache.h"
#include "storage/remote/object.h"
#include "storage/remote/prefetched.h"

namespace feedline::storage {
namespace {

using Stretch = ReadPlan::Stretch;
using WholeFile = ReadPlan::WholeFile;

constexpr std::size_t kProbes = 4;
// Up to here, fetching bytes that are not wanted costs less than another request.
constexpr std::int64_t kNearRemoteBytes = std::int64_t{32} << 10;
// Of a file whose size is not known yet. Most images then take one request.
constexpr std::int64_t kFirstPartBytes = std::int64_t{256} << 10;
// Of a local file that is read whole. The kernel's own read-ahead does the rest.
constexpr std::int64_t kMostAdvisedBytes = std::int64_t{8} << 20;
// Of a remote one. Its reader streams the rest, or refuses the file for its size.
constexpr std::int64_t kMostFetchedBytes = std::int64_t{64} << 20;
constexpr int kAdvisingThreads = 4;

/// Joins the stretches that lie near each other, and keeps the order in which they are needed.
std::vector<Stretch> merged(std::span<const Stretch> stretches) {
  std::vector<Stretch> all(stretches.begin(), stretches.end());
  std::vector<Stretch*> by_place;
  by_place.reserve(all.size());
  for (Stretch& stretch : all) by_place.push_back(&stretch);
  std::ranges::sort(by_place, {}, [](const Stretch* s) { return std::pair(s->blob, s->offset); });

  Stretch* open = nullptr;
  for (Stretch* next : by_place) {
    const auto near = next->blob->remote() != nullptr ? kNearRemoteBytes : ReadPlan::kNearBytes;
    if (open == nullptr || open->blob != next->blob ||
        next->offset > open->offset + open->size + near) {
      open = next;
      continue;
    }
    const Stretch both{open->blob, open->offset,
                       std::max(open->size, next->offset + next->size - open->offset)};
    open->size = next->size = 0;
    open = std::min(open, next);
    *open = both;
  }
  std::erase_if(all, [](const Stretch& stretch) { return stretch.size == 0; });
  return all;
}

/// Calls `use(file, offset, size)` for the nth of the stretches and then the files, if it is local.
template <class Use>
void with_local(std::span<const Stretch> stretches, std::span<const WholeFile> files,
                std::size_t nth, const Use& use) try {
  if (nth < stretches.size()) {
    const Stretch& stretch = stretches[nth];
    stretch.blob->with_file(
        [&](const LocalFile& file) { use(file, stretch.offset, stretch.size); });
  } else if (const WholeFile& whole = files[nth - stretches.size()]; whole.client == nullptr) {
    const LocalFile file(whole.path);
    use(file, 0, std::min(file.size(), kMostAdvisedBytes));
  }
} catch (const Error&) {
  return;
}

/// On several threads, since opening a cold file waits too. Returns the bytes.
std::int64_t ask_disk(std::span<const Stretch> stretches, std::span<const WholeFile> files) {
  std::atomic<std::int64_t> bytes = 0;
  const auto ask = [&](const LocalFile& file, std::int64_t offset, std::int64_t size) {
    platform::will_need(file.descriptor(), offset, size);
    bytes += size;
  };
  Progress progress("Reading ahead");
  parallel_runs(std::ssize(stretches) + std::ssize(files), kAdvisingThreads, progress,
                [&](std::int64_t begin, std::int64_t end) {
                  for (std::int64_t nth = begin; nth < end; ++nth)
                    with_local(stretches, files, nth, ask);
                });
  return bytes;
}

}  // namespace

bool has_remote_reads(const ReadPlan& plan) {
  return std::ranges::any_of(plan.files(), [](auto& file) { return file.client != nullptr; }) ||
         std::ranges::any_of(plan.stretches(), [](auto& s) { return s.blob->remote() != nullptr; });
}

// Whether the thread slept tells on every file system, unlike mincore and RWF_NOWAIT.
bool has_cold_reads(const ReadPlan& plan) {
  const std::size_t count = plan.stretches().size() + plan.files().size();
  const std::size_t probes = std::min(count, kProbes);
  for (std::size_t probe = 0; probe < probes; ++probe) {
    const std::int64_t before = platform::times_blocked();
    with_local(plan.stretches(), plan.files(), probe * count / probes,
               [](const LocalFile& file, std::int64_t offset, std::int64_t size) {
                 std::byte one{};
                 if (size > 0) file.read(offset + (size / 2), {&one, 1});
               });
    if (platform::times_blocked() > before) return true;
  }
  return false;
}

std::int64_t most_bytes_for(const ReadPlan& plan) {
  std::int64_t bytes = 0;
  for (const Stretch& stretch : merged(plan.stretches())) {
    const RemoteObject* object = stretch.blob->remote();
    bytes += stretch.size + (object != nullptr && object->uses_cache() ? kCachedBlockBytes : 0);
  }
  for (const WholeFile& file : plan.files()) {
    if (file.client == nullptr) continue;
    const std::optional<FileStatus> known = file.client->known_status(file.path);
    bytes += known ? known->size : kFirstPartBytes;
  }
  return bytes;
}

EarlyReads::EarlyReads(const ReadPlan& plan, bool with_local) {
  const std::vector<Stretch> stretches = merged(plan.stretches());
  try {
    for (const Stretch& stretch : stretches) {
      if (const RemoteObject* object = stretch.blob->remote())
        object->ask_early(stretch.offset, stretch.size, transfers_);
    }
    ask_for_files(plan);
  } catch (const Error&) {
    transfers_.clear();
  }
  for (const auto& transfer : transfers_) {
    const Transfer::Order& order = transfer->order();
    bytes_ += order.expected ? transfer->end() - order.offset : std::ssize(transfer->bytes());
  }
  if (with_local) bytes_ += ask_disk(stretches, plan.files());
}

void EarlyReads::ask_for_files(const ReadPlan& plan) {
  const auto ask = [&](const WholeFile& file, const FileStatus& status, std::int64_t from) {
    const std::int64_t count = std::min(status.size, kMostFetchedBytes) - from;
    RemoteObject(file.path, status, *file.client).ask_early(from, count, transfers_);
  };
  std::vector<std::pair<const WholeFile*, std::shared_ptr<Transfer>>> first_parts;
  for (const WholeFile& file : plan.files()) {
    if (file.client == nullptr) continue;
    Client& client = *file.client;
    if (const std::optional<FileStatus> known = client.known_status(file.path)) {
      ask(file, *known, 0);
      continue;
    }
    // The cache may have the file, which only its version can tell.
    const std::int64_t length = client.uses_cache() ? 1 : kFirstPartBytes;
    first_parts.emplace_back(&file, client.start({file.path, 0, length}, Urgency::ahead));
  }

  for (const auto& [file, started] : first_parts) {
    Client& client = *file->client;
    const std::shared_ptr<Transfer> part = client.await(started);
    if (part->failure() != nullptr && part->failure()->status == 0) return;
    if (part->failure() != nullptr) continue;
    client.note_status(file->path, part->status());
    if (!client.uses_cache()) {
      add_prefetched(RemoteObject(file->path, part->status(), *file->client).key(), part);
      transfers_.push_back(part);
    }
    ask(*file, part->status(), client.uses_cache() ? 0 : std::ssize(part->bytes()));
  }
}

}  // namespace feedline::storage
