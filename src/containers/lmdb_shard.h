#pragma once

#include <feedline/format.h>

#include "containers/index.h"
#include "containers/sharded.h"

namespace feedline {

class LmdbShard final : public Shard {
 public:
  LmdbShard(const FileSystem& fs, const std::string& path);

  std::int64_t size() const override { return index_.size(); }
  std::string place(std::int64_t record) const override;
  std::string key(std::int64_t record) const override;
  void plan_reads(std::int64_t record, std::size_t field, ReadPlan& plan) const override;
  Tensor value(std::int64_t record, const storage::Gatherer* gatherer = nullptr) const;

 private:
  storage::Source file_;
  storage::Index index_;
};

/// A reader of the LMDBs at the request's paths, which are their folders or their data files.
class LmdbReaderBase : public Sharded<LmdbShard> {
 protected:
  LmdbReaderBase(std::string_view format, const OpenRequest& request);
};

/// Outranks the plain `lmdb` format, for an LMDB whose first value `parse` takes without a
/// DataError.
int claim_by_first_value(const Probe& probe, const std::function<void(std::string_view)>& parse);

}  // namespace feedline
