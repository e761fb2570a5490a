#include "containers/lmdb_shard.h"

#include "containers/lmdb.h"
#include "containers/shard_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "storage/path.h"

namespace feedline {
namespace {

void scan_lmdb(const storage::Source& file, const storage::Index::Add& add) {
  const std::string head = file.peek(0, 512);
  if (!storage::is_lmdb(head))
    fail<DataError>("not an LMDB: it is {}", media::describe_content(head));
  storage::walk_lmdb(file, [&](const storage::LmdbEntry& entry) {
    add({entry.key_offset, entry.key_size, entry.value_offset, entry.value_size});
    return true;
  });
}

std::vector<std::string> data_files(const OpenRequest& request) {
  std::vector<std::string> files = shard_files(request, {".mdb", ".lmdb"});
  std::erase_if(files,
                [](const std::string& file) { return storage::base_name(file) == "lock.mdb"; });
  require(!files.empty(), "there is no data.mdb");
  return files;
}

}  // namespace

LmdbShard::LmdbShard(const FileSystem& fs, const std::string& path)
    : file_(storage::Source(fs, path).local()), index_(file_, "lmdb 1", 4, scan_lmdb) {}

std::string LmdbShard::place(std::int64_t record) const {
  const std::int64_t* entry = index_[record];
  std::string where = fmt::format("record {} at byte {}", record, entry[0]);
  if (entry[1] < 0) return where;
  std::string shown;
  for (const unsigned char byte : key(record).substr(0, 80)) {
    shown += byte >= ' ' && byte < 127 ? std::string(1, static_cast<char>(byte))
                                       : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("{}, key '{}'", where, shown);
}

std::string LmdbShard::key(std::int64_t record) const {
  const std::int64_t* entry = index_[record];
  if (entry[1] < 0) fail<DataError>("a page is damaged or missing, and its entries with it");
  return file_.peek(entry[0], entry[1]);
}

void LmdbShard::plan_reads(std::int64_t record, std::size_t /*field*/, ReadPlan& plan) const {
  file_.plan(index_[record][2], index_[record][3], plan);
}

Tensor LmdbShard::value(std::int64_t record, const storage::Gatherer* gatherer) const {
  const std::int64_t* entry = index_[record];
  if (entry[1] < 0) key(record);
  return file_.bytes(entry[2], entry[3], gatherer);
}

LmdbReaderBase::LmdbReaderBase(std::string_view format, const OpenRequest& request)
    : Sharded(format, request, data_files(request),
              [](const FileSystem& fs, const std::string& path, std::size_t /*position*/) {
                return std::make_unique<LmdbShard>(fs, path);
              }) {}

int claim_by_first_value(const Probe& probe,
                         const std::function<void(std::string_view)>& parse) try {
  if (!storage::is_lmdb(probe.head)) return claims::none;
  const storage::Source file(*probe.file_system, probe.path);
  bool parsed = false;
  storage::walk_lmdb(file, [&](const storage::LmdbEntry& entry) {
    parse(as_text(file.bytes(entry.value_offset, entry.value_size).bytes()));
    parsed = true;
    return false;
  });
  return parsed ? claims::signature + 1 : claims::none;
} catch (const DataError&) {
  return claims::none;
}

}  // namespace feedline
