#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/bytes.h"
#include "core/choose.h"
#include "core/text.h"
#include "media/signature.h"
#include "readers/features.h"
#include "readers/formats.h"
#include "readers/indexed.h"
#include "readers/shard_files.h"
#include "storage/path.h"
#include "storage/read_plan.h"
#include "storage/tar.h"

// Members that follow one another and share a key are a sample. A record is the stretch of the
// archive that holds them, and its headers are read again with it. The index also has the
// offset, the size and the hashed extension of its largest member, which is fetched only if wanted.

namespace feedline {
namespace {

using storage::Source;
using storage::TarMember;
using Strings = std::vector<std::string>;

struct Component {
  TarMember member;
  /// The path up to the first dot of its base name, and what follows that dot.
  std::string key;
  std::string extension;
};

/// None for what is no part of a sample: folders, links, hidden files and names without a dot.
std::optional<Component> as_component(const TarMember& member, bool folds_case) {
  std::string_view name = member.name;
  while (name.starts_with("./")) name.remove_prefix(2);
  const std::string_view base = storage::base_name(name);
  const std::size_t dot = base.find('.');
  const std::string_view top = name.substr(0, name.find('/'));
  const bool is_about_archive =
      top == "__MACOSX" || (top.size() > 4 && top.starts_with("__") && top.ends_with("__"));
  if (!member.is_file || dot == 0 || dot == std::string_view::npos || is_about_archive)
    return std::nullopt;
  const std::string_view extension = base.substr(dot + 1);
  return Component{member, std::string(name.substr(0, name.size() - extension.size() - 1)),
                   folds_case ? to_lower(extension) : std::string(extension)};
}

std::string_view without_gz(std::string_view extension) {
  return extension.substr(0, extension.size() - (extension.ends_with(".gz") ? 3 : 0));
}

std::int64_t tag_of(std::string_view extension) {
  return static_cast<std::int64_t>(Hash().add(to_lower(without_gz(extension))).value());
}

/// The extensions that a field takes.
struct Wanted {
  Strings extensions;

  bool takes_plain(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
  }
  bool takes(std::string_view extension) const {
    return takes_plain(extension) || takes_plain(without_gz(extension));
  }
};

Strings extensions_of(const std::vector<Component>& sample) {
  Strings all;
  for (const Component& component : sample) all.push_back(component.extension);
  return all;
}

struct Rules {
  enum class Missing : std::uint8_t { empty, skip, error, raise_when_read };

  explicit Rules(const Options& options)
      : folds_case(!options["case_sensitive_extensions"].boolean()) {
    for (const std::string& choice : options["ext"].strings()) {
      Wanted& field = fields.emplace_back();
      const std::string spelled = folds_case ? to_lower(choice) : choice;
      for (const auto part : std::views::split(spelled, ';'))
        field.extensions.emplace_back(part.begin(), part.end());
      require(!field.extensions.empty(), "ext must not be empty");
    }
    const std::string& behavior = options["missing_component_behavior"].string();
    if (!behavior.empty())
      missing = choose<Missing>("missing_component_behavior", behavior, {"empty", "skip", "error"});
    require(!checks_early() || !fields.empty(), "missing_component_behavior='{}' needs ext",
            behavior);
    kind = fmt::format("tar 2 {}", checks_early() ? fmt::format("{} {} {}", behavior, folds_case,
                                                                to_json(options["ext"]))
                                                  : "");
  }

  bool checks_early() const { return missing == Missing::skip || missing == Missing::error; }

  /// Whether the index lists a sample.
  bool keeps(const std::vector<Component>& sample) const {
    for (const Wanted& field : fields) {
      if (!checks_early() || std::ranges::any_of(sample, [&](const Component& part) {
            return field.takes(part.extension);
          }))
        continue;
      if (missing == Missing::skip) return false;
      fail<DataError>("'{}' has no {}, only {}", sample[0].key, field.extensions[0],
                      fmt::join(extensions_of(sample), ", "));
    }
    return true;
  }

  bool folds_case;
  std::vector<Wanted> fields;
  Missing missing = Missing::raise_when_read;
  std::string kind;
};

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

class TarShard final : public IndexedShard {
 public:
  TarShard(const std::string& path, const std::string& index_path, const Rules& rules)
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

  std::vector<Component> components(std::int64_t record) const {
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

  /// For a field whose extensions have `tags`. All headers are needed, whatever the field.
  void plan_field(std::int64_t record, std::span<const std::int64_t> tags, ReadPlan& plan) const {
    const auto [begin, size] = extent(record);
    const auto [offset, length, tag] = std::tuple(row(record)[2], row(record)[3], row(record)[4]);
    if (length <= ReadPlan::kNearBytes || std::ranges::count(tags, tag) > 0)
      return source().plan(begin, size, plan);
    source().plan(begin, offset - begin, plan);
    source().plan(offset + length, begin + size - offset - length, plan);
  }

  /// With an extension, since pairing by stem takes one off.
  std::string key(std::int64_t record) const override {
    return components(record)[0].key + ".sample";
  }

  std::string place(std::int64_t record) const override try {
    return fmt::format("{} ({})", IndexedShard::place(record), components(record)[0].key);
  } catch (const Error&) {
    return IndexedShard::place(record);
  }

 private:
  bool folds_case_;
};

bool is_class_number(std::string_view name) { return name == "cls" || name.ends_with(".cls"); }

Feature feature_for(const std::string& name) {
  if (is_class_number(name)) return {DType::int64};
  return has_ending(std::string(1, '.').append(name), {".txt", ".json"}) && !name.ends_with(".gz")
             ? Feature::text()
             : Feature::bytes();
}

class WebDatasetReader final : public Sharded<TarShard> {
 public:
  WebDatasetReader(const Strings& files, const Strings& indexes, const Options& options,
                   const Rules& rules)
      : Sharded("webdataset", files, options,
                [indexes, rules](const std::string& path, std::size_t position) {
                  return std::make_unique<TarShard>(path, indexes.empty() ? "" : indexes[position],
                                                    rules);
                }),
        fields_(rules.fields) {
    side_files_ = identity_of(indexes);
    if (fields_.empty()) infer_fields();
    const Strings dtypes = options["dtypes"].strings();
    require(dtypes.empty() || dtypes.size() == rules.fields.size(),
            "dtypes needs one type for each of ext");
    const Schema declared = declared_features(options);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const std::string& name = fields_[i].extensions[0];
      const auto [first, last] = takers_.equal_range(name);
      require(std::none_of(first, last,
                           [&](auto& taker) { return schema_.at(taker.second).name == name; }),
              "ext has '{}' twice", name);
      for (const std::string& extension : fields_[i].extensions) takers_.emplace(extension, i);
      Feature feature = declared.contains(name) ? declared[name]
                        : dtypes.empty()        ? feature_for(name)
                                                : Feature{parse_dtype(dtypes[i]), {kVariable}};
      if (rules.missing == Rules::Missing::empty && !feature.default_value && !feature.is_fixed()) {
        feature.default_value = is_string(feature.dtype)
                                    ? Tensor::text("")
                                    : Tensor::empty(feature.dtype, fit_shape(feature, 0));
      }
      schema_.append(name, feature);
      std::ranges::transform(fields_[i].extensions, std::back_inserter(tags_.emplace_back()),
                             tag_of);
    }
    for (const auto& field : declared) schema_.position(field.name);
  }

 private:
  void infer_fields() {
    std::unordered_set<std::string> names;
    survey([&](const TarShard& shard, std::int64_t record) {
      for (const std::string& extension : extensions_of(shard.components(record))) {
        const std::string name(without_gz(extension));
        if (!names.contains(extension) && names.insert(name).second) fields_.push_back({{name}});
      }
    });
  }

  void plan_record(const Shard& shard, std::int64_t record, std::size_t field,
                   ReadPlan& plan) const override {
    static_cast<const TarShard&>(shard).plan_field(record, tags_[field], plan);
  }

  /// The first member that a field takes, and whether a later one has the same extension.
  struct Match {
    const Component* member = nullptr;
    bool has_twin = false;
  };

  std::vector<Match> match(const std::vector<Component>& sample) const {
    std::vector<Match> matches(fields_.size());
    for (const Component& part : sample) {
      for (const std::string_view name :
           {std::string_view(part.extension), without_gz(part.extension)}) {
        for (auto [taker, last] = takers_.equal_range(name); taker != last; ++taker) {
          Match& found = matches[taker->second];
          if (found.member == nullptr) found.member = &part;
          found.has_twin |= found.member != &part && found.member->extension == part.extension;
        }
      }
    }
    return matches;
  }

  void read_record(const TarShard& shard, std::int64_t record, Row row) const override {
    const std::vector<Component> sample = shard.components(record);
    const std::vector<Match> matches = match(sample);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i] == nullptr) continue;
      const Component* found = matches[i].member;
      if (found == nullptr) {
        with_context(
            [&] {
              return fmt::format("it has only {}; field '{}'",
                                 fmt::join(extensions_of(sample), ", "), schema_.at(i).name);
            },
            [&] { write_default(*row[i]); });
        continue;
      }
      if (matches[i].has_twin) fail<DataError>("it has '{}' twice", found->member.name);
      with_context(found->member.name, [&] { read_field(shard.source(), *found, i, *row[i]); });
    }
  }

  void read_field(const Source& archive, const Component& component, std::size_t field,
                  Slot& slot) const {
    const TarMember& member = component.member;
    const Feature& feature = slot.feature();
    const bool is_plain = fields_[field].takes_plain(component.extension);
    archive.require(member.offset, member.size);
    if (is_plain && feature.dtype == DType::uint8 && feature.shape.rank() > 0) {
      return archive.read(member.offset, slot.allocate(fit_shape(feature, member.size)));
    }
    const Tensor stored = archive.bytes(member.offset, member.size);
    const std::string inflated =
        is_plain ? "" : storage::inflate(storage::Compression::gzip, as_text(stored.bytes()));
    const std::string_view bytes = is_plain ? as_text(stored.bytes()) : inflated;
    if (!is_class_number(schema_.at(field).name) || feature.shape.rank() > 0 ||
        is_string(feature.dtype))
      return write_bytes(bytes, slot);
    const auto number = parse_number<std::int64_t>(trim(bytes));
    if (!number)
      fail<DataError>("'{:.40}' is not an integer: declare the field as text with features=",
                      bytes);
    slot.set(Tensor::scalar(*number));
  }

  std::vector<Wanted> fields_;
  std::unordered_multimap<std::string_view, std::size_t> takers_;  // The fields of each extension.
  std::vector<std::vector<std::int64_t>> tags_;                    // Of each field's extensions.
};

}  // namespace

Format webdataset_format() {
  using enum OptionType;
  return {
      .name = "webdataset",
      .summary = "Tar archives, plain or compressed: a field for each extension.",
      .options = {{"ext", strings, Value::List{},
                   "The extensions to read; 'jpg;png' takes either. By default, those seen."},
                  {"missing_component_behavior", string, "",
                   "empty, skip or error. By default such a sample is a data error."},
                  {"case_sensitive_extensions", boolean, true, "Whether .JPG differs from .jpg."},
                  {"dtypes", strings, Value::List{},
                   "For each of ext, a type to take its bytes as."},
                  {"index_paths", strings, {}, "An index file for each shard. None is needed."},
                  features_option(),
                  samples_per_shard_option()},
      .detect =
          [](const Probe& probe) {
            return storage::is_tar_header(probe.head) || has_ending(probe.path, {".tar", ".tgz"});
          },
      .open =
          [](const Strings& paths, const Options& options) {
            const Strings files = shard_files(paths, {".tar", ".tgz"});
            return std::make_shared<WebDatasetReader>(
                files, files_per_shard(options, "index_paths", files.size()), options,
                Rules(options));
          },
  };
}

}  // namespace feedline
