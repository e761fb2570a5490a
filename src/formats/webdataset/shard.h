#pragma once

#include <span>

#include "containers/indexed.h"
#include "formats/webdataset/rules.h"

namespace feedline::webdataset {

/// A record is the stretch of the archive that holds a sample, and its headers are read again with
/// it. The index also has the offset, the size and the tag of its largest member, which is fetched
/// only if wanted.
class TarShard final : public IndexedShard {
 public:
  TarShard(const FileSystem& fs, const std::string& path, const std::string& index_path,
           const Rules& rules);

  std::vector<Component> components(std::int64_t record,
                                    const storage::Gatherer* gatherer = nullptr) const;
  /// For a field whose extensions have `tags`. All headers are needed, whatever the field.
  void plan_field(std::int64_t record, std::span<const std::int64_t> tags, ReadPlan& plan) const;
  /// The tag of a sample's largest member, which the index tells without a read.
  std::int64_t largest_tag(std::int64_t record) const;
  /// With an extension, since pairing by stem takes one off.
  std::string key(std::int64_t record) const override;
  std::string place(std::int64_t record) const override;

 private:
  bool folds_case_;
};

std::int64_t tag_of(std::string_view extension);

}  // namespace feedline::webdataset
