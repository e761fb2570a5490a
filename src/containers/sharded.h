#pragma once

#include <feedline/format.h>
#include <feedline/reader.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/hash.h"
#include "core/schema.h"

namespace feedline {

/// One file of a dataset. Thread-safe.
class Shard {
 public:
  Shard() = default;
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  virtual ~Shard() = default;

  /// A damaged stretch counts as one record, which fails when it is read. So it raises in its turn,
  /// or is skipped, and the valid records behind it are still delivered.
  virtual std::int64_t size() const = 0;
  /// As in "record 312 at byte 90412".
  virtual std::string place(std::int64_t record) const = 0;
  /// A record's key, if it has one.
  virtual std::string key(std::int64_t /*record*/) const { return {}; }
  /// Whether neighbouring records share bytes. It is the same for all of a dataset's shards.
  virtual bool has_overlaps() const { return false; }
  /// As Reader::chunk_starts. By default the shard is one chunk.
  virtual std::vector<std::int64_t> chunk_starts() const { return {0}; }
  /// As Reader::plan_reads.
  virtual void plan_reads(std::int64_t /*record*/, std::size_t /*field*/,
                          ReadPlan& /*plan*/) const {}
};

OptionSpec samples_per_shard_option();

/// The records of several files, one file after another. The shards are opened in parallel, or with
/// `samples_per_shard` each when it is first needed.
class ShardedReader : public Reader {
 public:
  ~ShardedReader() override;

  const FileSystem& file_system() const { return *fs_; }

  std::int64_t size() const final { return starts_.back(); }
  const Schema& schema() const final { return schema_; }
  std::string describe() const final { return format_; }
  Metadata metadata() const final { return metadata_; }
  std::string source(std::int64_t index) const final;
  std::string name(std::int64_t index) const override;
  std::int64_t group(std::int64_t index) const final;
  std::uint64_t fingerprint() const final;
  std::optional<std::uint64_t> content_hash() const override;
  std::vector<std::int64_t> chunk_starts() const final;
  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override;

 protected:
  /// It owns all that it uses.
  using Open = std::function<std::unique_ptr<Shard>(const FileSystem& fs, const std::string& path,
                                                    std::size_t position)>;

  struct Record {
    std::size_t shard;
    std::int64_t number;
  };

  /// `paths` are the shards that the request leads to.
  ShardedReader(std::string_view format, const OpenRequest& request, std::vector<std::string> paths,
                Open open);

  std::size_t shard_count() const { return paths_.size(); }
  const std::string& path(std::size_t position) const { return paths_[position]; }
  bool is_lazy() const { return is_lazy_; }
  const Shard& shard(std::size_t position) const;
  Record find(std::int64_t index) const;
  /// For a format whose shards cannot tell alone what a field needs.
  virtual void plan_record(const Shard& shard, std::int64_t record, std::size_t field,
                           ReadPlan& plan) const {
    shard.plan_reads(record, field, plan);
  }

  Schema schema_;
  Metadata metadata_;
  /// Covers any other files that the samples depend on.
  Hash side_files_;

 private:
  void open_all();
  void take_counts(const Value& counts);

  std::string format_;
  std::vector<std::string> paths_;
  FileSystemPtr fs_;
  Open open_;
  std::uint64_t options_hash_;
  bool is_lazy_ = false;
  std::vector<std::int64_t> starts_ = {0};
  mutable std::vector<std::atomic<const Shard*>> shards_;
};

/// A format's reader. Its errors are given the file and the place.
template <class OwnShard>
class Sharded : public ShardedReader {
 public:
  void read(std::int64_t index, const Context& context, Row row) const final {
    at(index, [&](const OwnShard& shard, std::int64_t record) {
      read_record(shard, record, context, row);
    });
  }

 protected:
  using ShardedReader::ShardedReader;

  /// It reads the record's bytes through the context's gatherer.
  virtual void read_record(const OwnShard& shard, std::int64_t record, const Context& context,
                           Row row) const = 0;

  const OwnShard& own_shard(std::size_t position) const {
    return static_cast<const OwnShard&>(shard(position));
  }

  /// Calls `observe(shard, record)` on the samples from which a schema is inferred.
  template <class Observe>
  void probe_records(const Observe& observe) const {
    SchemaInference::probe(is_lazy() ? shard(0).size() : size(),
                           [&](std::int64_t index) { at(index, observe); });
  }

 private:
  template <class Work>
  void at(std::int64_t index, const Work& work) const {
    const Record record = find(index);
    const OwnShard& found = own_shard(record.shard);
    with_context([&] { return source(index); }, [&] { work(found, record.number); });
  }
};

}  // namespace feedline
