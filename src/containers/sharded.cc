#include "containers/sharded.h"

#include <feedline/config.h>

#include <algorithm>

#include "containers/side_files.h"
#include "core/hash.h"
#include "core/parallel.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {

OptionSpec samples_per_shard_option() {
  return {"samples_per_shard",
          OptionType::json,
          {},
          "A number, or one for each shard. Each is then indexed when it is first needed."};
}

ShardedReader::ShardedReader(std::string_view format, const OpenRequest& request,
                             std::vector<std::string> paths, Open open)
    : format_(format),
      paths_(std::move(paths)),
      fs_(request.file_system),
      open_(std::move(open)),
      options_hash_(Hash().add(format).add(to_json(request.options)).value()),
      shards_(paths_.size()) {
  try {
    if (const Value& counts = request.options["samples_per_shard"]; counts.is_null()) {
      open_all();
    } else {
      take_counts(counts.is<std::string>() ? parse_json(counts.string()) : counts);
      shard(0);
    }
  } catch (...) {
    for (const auto& opened : shards_) delete opened.load();
    throw;
  }
}

ShardedReader::~ShardedReader() {
  for (const auto& opened : shards_) delete opened.load();
}

void ShardedReader::open_all() {
  if (shard_count() > 1) {
    Progress progress("Opening shards", std::ssize(paths_));
    const int threads = storage::threads_for(paths_[0]);
    parallel_runs(std::ssize(paths_), threads, progress, [&](auto begin, auto end) {
      for (auto position = begin; position < end; ++position) shard(position);
      progress.advance(end - begin);
    });
  }
  for (std::size_t position = 0; position < shard_count(); ++position)
    starts_.push_back(starts_.back() + shard(position).size());
}

void ShardedReader::take_counts(const Value& counts) {
  is_lazy_ = true;
  with_context("option 'samples_per_shard'", [&] {
    const bool is_list = counts.is<Value::List>();
    require(!is_list || counts.list().size() == shard_count(),
            "it needs one number for each of the {} shards", shard_count());
    for (std::size_t position = 0; position < shard_count(); ++position) {
      const std::int64_t count = (is_list ? counts.list()[position] : counts).integer();
      require(count >= 0 && count < std::int64_t{1} << 40, "{} is out of range", count);
      starts_.push_back(starts_.back() + count);
    }
  });
  // A shard that is said to be empty would never be needed, and so never be checked.
  for (std::size_t position = 0; position < shard_count(); ++position) {
    if (starts_[position] == starts_[position + 1]) shard(position);
  }
}

const Shard& ShardedReader::shard(std::size_t position) const {
  const Shard* opened = shards_[position].load(std::memory_order_acquire);
  if (opened != nullptr) return *opened;
  // Threads that race here share the index through the cache, and all but one drop their shard.
  std::unique_ptr<Shard> fresh =
      with_context(paths_[position], [&] { return open_(*fs_, paths_[position], position); });
  if (is_lazy_) {
    const std::int64_t promised = starts_[position + 1] - starts_[position];
    require(fresh->size() == promised, "{}: it has {} samples, but samples_per_shard says {}",
            paths_[position], fresh->size(), promised);
  }
  return shards_[position].compare_exchange_strong(opened, fresh.get()) ? *fresh.release()
                                                                        : *opened;
}

ShardedReader::Record ShardedReader::find(std::int64_t index) const {
  const auto start = std::prev(std::ranges::upper_bound(starts_, index));
  return {static_cast<std::size_t>(start - starts_.begin()), index - *start};
}

std::string ShardedReader::source(std::int64_t index) const {
  const Record record = find(index);
  return fmt::format("{}: {}", paths_[record.shard], shard(record.shard).place(record.number));
}

std::string ShardedReader::name(std::int64_t index) const {
  const Record record = find(index);
  return shard(record.shard).key(record.number);
}

std::int64_t ShardedReader::group(std::int64_t index) const {
  return shard(0).has_overlaps() ? starts_[find(index).shard] : index;
}

std::vector<std::int64_t> ShardedReader::chunk_starts() const {
  std::vector<std::int64_t> starts;
  for (std::size_t position = 0; position < shard_count(); ++position) {
    if (starts_[position] == starts_[position + 1]) continue;
    for (const std::int64_t own :
         is_lazy_ ? std::vector<std::int64_t>{0} : shard(position).chunk_starts())
      starts.push_back(starts_[position] + own);
  }
  return starts;
}

void ShardedReader::plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const {
  const Record record = find(index);
  const std::atomic<const Shard*>& place = shards_[record.shard];
  if (const Shard* opened = place.load(std::memory_order_acquire))
    return plan_record(*opened, record.number, field, plan);
  plan.postpone(&place, [this, record] { shard(record.shard); });
}

std::uint64_t ShardedReader::fingerprint() const {
  const std::string root = storage::common_folder(paths_);
  Hash hash;
  for (const std::string& file : paths_) hash.add(storage::relative_to(root, file));
  return hash.add(std::as_bytes(std::span(starts_))).value();
}

std::optional<std::uint64_t> ShardedReader::content_hash() const {
  return identity_of(*fs_, paths_).add(options_hash_).add(side_files_.value()).value();
}

}  // namespace feedline
