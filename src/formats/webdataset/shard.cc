#include "formats/webdataset/shard.h"

#include <algorithm>

#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "containers/signature.h"
#include "core/progress.h"
#include "core/text.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::webdataset {
namespace {

using storage::Source;
using storage::TarMember;

// More than any blocking factor gives.
constexpr std::int64_t kLongestPadding = std::int64_t{4} << 20;
constexpr std::int64_t kSearchedBytes = std::int64_t{1} << 20;

bool has_some_header(std::string_view head) {
  for (std::size_t offset = 0; offset < head.size(); offset += storage::kTarBlock) {
    if (storage::is_tar_header(head.substr(offset))) return true;
  }
  return false;
}

void require_some_header(std::string_view head) {
  if (!has_some_header(head))
    fail<DataError>("not a tar archive: it is {}", media::describe_content(head.substr(0, 256)));
}

class Scanner {
 public:
  Scanner(const Rules& rules, const Source& archive, const storage::Index::Add& add)
      : rules_(rules), archive_(archive), add_(add) {}

  /// A file of another kind is an error if it `is_named_tar`. Any other, such as a .tar.xz among
  /// the shards, is one bad sample.
  void run(bool is_named_tar) {
    if (!is_named_tar && !storage::is_tar_header(archive_.peek(0, storage::kTarBlock))) {
      const std::string head = archive_.peek(0, kSearchedBytes);
      if (head.find_first_not_of('\0') != std::string::npos && !has_some_header(head))
        return add_damage(0, archive_.size());
    }
    bool is_cut = archive_.size() == 0;
    for (std::int64_t offset = 0; offset < archive_.size();) {
      std::optional<TarMember> member;
      try {
        member = storage::read_tar_member(archive_, offset);
      } catch (const DataError&) {
        offset = pass_damage(offset);
        is_cut = false;
        continue;
      }
      if (member) take(*member, offset);
      offset = member ? member->end() : pass_zeros(offset);
      // A stream that is cut short gets its record from IndexedShard.
      is_cut =
          member && (offset > archive_.size() || archive_.end() == storage::StreamEnd::complete);
    }
    // A cut within a sample's data shows when that is read. Any other needs a record of its own.
    const bool shows = !sample_.empty() &&
                       sample_.back().member.offset + sample_.back().member.size > archive_.size();
    end_sample();
    if (is_cut && !shows) add_damage(archive_.size(), storage::kTarBlock);
  }

 private:
  void take(const TarMember& member, std::int64_t offset) {
    std::optional<Component> component = as_component(member, rules_.folds_case);
    if (!component) return;
    if (!sample_.empty() && sample_[0].key != component->key) end_sample();
    if (sample_.empty()) begin_ = offset;
    sample_.push_back(std::move(*component));
  }

  void end_sample() {
    if (!sample_.empty() && rules_.keeps(sample_)) {
      const Component& largest =
          *std::ranges::max_element(sample_, {}, [](const auto& part) { return part.member.size; });
      add_({begin_, sample_.back().member.end() - begin_, largest.member.offset,
            largest.member.size, tag_of(largest.extension)});
    }
    sample_.clear();
  }

  void add_damage(std::int64_t offset, std::int64_t size) {
    end_sample();
    add_({offset, size, 0, 0, 0});
  }

  std::int64_t pass_damage(std::int64_t offset) {
    const std::int64_t next = storage::skip_damaged_tar_member(archive_, offset);
    if (offset == 0 && next >= archive_.size()) require_some_header(archive_.peek(0, 4096));
    add_damage(offset, next - offset);
    return next;
  }

  /// Zero blocks end an archive, and another may follow. Many more are a download that never ended.
  std::int64_t pass_zeros(std::int64_t offset) {
    const auto is_zero = [&](std::int64_t at) {
      return archive_.peek(at, storage::kTarBlock).find_first_not_of('\0') == std::string::npos;
    };
    std::int64_t next = offset + storage::kTarBlock;
    for (; next < archive_.size() && is_zero(next); next += storage::kTarBlock) progress_.poll();
    if (next - offset > kLongestPadding) add_damage(offset, storage::kTarBlock);
    return next;
  }

  const Rules& rules_;
  const Source& archive_;
  const storage::Index::Add& add_;
  std::vector<Component> sample_;
  std::int64_t begin_ = 0;
  Progress progress_{"Indexing"};
};

}  // namespace

TarShard::TarShard(const FileSystem& fs, const std::string& path, const std::string& index_path,
                   const Rules& rules)
    : IndexedShard(
          Source(fs, path).unpacked(require_some_header), rules.kind,
          [rules, is_named_tar = has_ending(path, {".tar", ".tgz"})](const Source& archive,
                                                                     const auto& add) {
            Scanner(rules, archive, add).run(is_named_tar);
          },
          5),
      folds_case_(rules.folds_case) {
  if (index_path.empty() || rules.missing == Rules::Missing::skip) return;
  std::vector<std::int64_t> offsets;
  bool is_heading = true;
  read_words(fs, index_path, [&](const auto& words) {
    if (!std::exchange(is_heading, false)) offsets.push_back(word_as_integer(words, 1) - 1);
  });
  select(std::move(offsets), index_path, true);
}

std::vector<Component> TarShard::components(std::int64_t record,
                                            const storage::Gatherer* gatherer) const {
  const auto [begin, size] = extent(record);
  const bool is_all_damage = size == source().size() && row(record)[2] == 0;
  if (is_all_damage) require_some_header(source().peek(0, kSearchedBytes));
  std::vector<Component> sample;
  for (std::int64_t offset = begin; offset < begin + size;) {
    const std::optional<TarMember> member = storage::read_tar_member(source(), offset, gatherer);
    offset = member ? member->end() : offset + storage::kTarBlock;
    if (auto component = member ? as_component(*member, folds_case_) : std::nullopt)
      sample.push_back(std::move(*component));
  }
  if (sample.empty()) {
    fail<DataError>("the archive is cut short{}",
                    begin < source().size() ? ", and filled up with zeros" : "");
  }
  return sample;
}

void TarShard::plan_field(std::int64_t record, std::span<const std::int64_t> tags,
                          ReadPlan& plan) const {
  const auto [begin, size] = extent(record);
  const auto [offset, length, tag] = std::tuple(row(record)[2], row(record)[3], row(record)[4]);
  if (length <= ReadPlan::kNearBytes || std::ranges::count(tags, tag) > 0)
    return source().plan(begin, size, plan);
  source().plan(begin, offset - begin, plan);
  source().plan(offset + length, begin + size - offset - length, plan);
}

std::int64_t TarShard::largest_tag(std::int64_t record) const { return row(record)[4]; }

std::string TarShard::key(std::int64_t record) const {
  return components(record)[0].key + ".sample";
}

std::string TarShard::place(std::int64_t record) const try {
  return fmt::format("{} ({})", IndexedShard::place(record), components(record)[0].key);
} catch (const Error&) {
  return IndexedShard::place(record);
}

std::int64_t tag_of(std::string_view extension) {
  return static_cast<std::int64_t>(Hash().add(to_lower(without_gz(extension))).value());
}

}  // namespace feedline::webdataset
