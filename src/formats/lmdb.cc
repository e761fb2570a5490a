#include "containers/lmdb.h"
#include "containers/features.h"
#include "containers/lmdb_shard.h"
#include "containers/shard_files.h"
#include "formats/registry/built_in.h"

namespace feedline {
namespace {

class LmdbReader final : public LmdbReaderBase {
 public:
  explicit LmdbReader(const OpenRequest& request) : LmdbReaderBase("lmdb", request) {
    schema_ = {{"key", Feature::bytes()}, {"value", Feature::bytes()}};
  }

 private:
  void read_record(const LmdbShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    if (row[0] != nullptr) write_bytes(shard.key(record), *row[0]);
    if (row[1] != nullptr) row[1]->set(shard.value(record, context.gatherer));
  }
};

}  // namespace

Format lmdb_format() {
  return {
      .name = "lmdb",
      .summary = "Any LMDB: the fields key and value, as bytes, in key order.",
      .options = {samples_per_shard_option()},
      .open = [](const OpenRequest& request) { return std::make_shared<LmdbReader>(request); },
      .claim =
          [](const Probe& probe) {
            return claim_by_signature(storage::is_lmdb(probe.head), probe, {".mdb"});
          },
  };
}

}  // namespace feedline
