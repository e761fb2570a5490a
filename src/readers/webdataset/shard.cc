#include "readers/webdataset/shard.h"

#include <algorithm>

#include "core/text.h"
#include "media/signature.h"
#include "readers/side_files.h"
#include "storage/read_plan.h"

namespace feedline::webdataset {
namespace {

using storage::Source;
using storage::TarMember;

class Scanner {
 public:
  Scanner(const Rules& rules, const Source& archive, const storage::Index::Add& add)
      : rules_(rules), archive_(archive), add_(add) {}

  void run() {
    bool is_cut = false;
    // Zero blocks end an archive, but another may follow.
    for (std::int64_t offset = 0; offset < archive_.size();) {
      std::optional<TarMember> member;
      try {
        member = storage::read_tar_member(archive_, offset);
      } catch (const DataError&) {
        offset = pass_damage(offset);
        continue;
      }
      if (member) take(*member, offset);
      is_cut = member && member->end() > archive_.size();
      offset = member ? member->end() : offset + storage::kTarBlock;
    }
    // A cut within a sample's data shows when that is read. One in padding needs a record of its
    // own.
    const bool shows = !sample_.empty() &&
                       sample_.back().member.offset + sample_.back().member.size > archive_.size();
    end_sample();
    if (is_cut && !shows) add_({archive_.size(), storage::kTarBlock, 0, 0, 0});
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

  std::int64_t pass_damage(std::int64_t offset) {
    end_sample();
    std::int64_t next = offset + storage::kTarBlock;
    while (next < archive_.size() &&
           !storage::is_tar_header(archive_.peek(next, storage::kTarBlock)))
      next += storage::kTarBlock;
    if (offset == 0 && next >= archive_.size())
      fail<DataError>("not a tar archive: it is {}",
                      media::describe_content(archive_.peek(0, 256)));
    add_({offset, next - offset, 0, 0, 0});
    return next;
  }

  const Rules& rules_;
  const Source& archive_;
  const storage::Index::Add& add_;
  std::vector<Component> sample_;
  std::int64_t begin_ = 0;
};

}  // namespace

TarShard::TarShard(const std::string& path, const std::string& index_path, const Rules& rules)
    : IndexedShard(
          Source(path).unpacked(), rules.kind,
          [rules](const Source& archive, const auto& add) { Scanner(rules, archive, add).run(); },
          5),
      folds_case_(rules.folds_case) {
  if (index_path.empty() || rules.missing == Rules::Missing::skip) return;
  std::vector<std::int64_t> offsets;
  bool is_heading = true;
  read_words(index_path, [&](const auto& words) {
    if (!std::exchange(is_heading, false)) offsets.push_back(word_as_integer(words, 1) - 1);
  });
  select(std::move(offsets), index_path, true);
}

std::vector<Component> TarShard::components(std::int64_t record) const {
  const auto [begin, size] = extent(record);
  std::vector<Component> sample;
  for (std::int64_t offset = begin; offset < begin + size;) {
    const std::optional<TarMember> member = storage::read_tar_member(source(), offset);
    offset = member ? member->end() : offset + storage::kTarBlock;
    if (auto component = member ? as_component(*member, folds_case_) : std::nullopt)
      sample.push_back(std::move(*component));
  }
  if (sample.empty()) fail<DataError>("the archive is cut short");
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
