#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "containers/features.h"
#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "core/bytes.h"
#include "core/text.h"
#include "formats/registry/built_in.h"
#include "formats/webdataset/shard.h"

namespace feedline {
namespace {

using namespace webdataset;
using storage::Source;
using storage::TarMember;

bool is_class_number(std::string_view name) { return name == "cls" || name.ends_with(".cls"); }

Feature feature_for(const std::string& name) {
  if (is_class_number(name)) return {DType::int64};
  return has_ending(std::string(1, '.').append(name), {".txt", ".json"}) && !name.ends_with(".gz")
             ? Feature::text()
             : Feature::bytes();
}

class WebDatasetReader final : public Sharded<TarShard> {
 public:
  WebDatasetReader(const OpenRequest& request, const Strings& files, const Strings& indexes,
                   const Rules& rules)
      : Sharded(
            "webdataset", request, files,
            [indexes, rules](const FileSystem& fs, const std::string& path, std::size_t position) {
              return std::make_unique<TarShard>(fs, path, indexes.empty() ? "" : indexes[position],
                                                rules);
            }),
        fields_(rules.fields),
        is_inferred_(fields_.empty()) {
    side_files_ = identity_of(file_system(), indexes);
    const Schema declared = declared_features(request.options);
    if (is_inferred_) infer_fields(declared);
    const Strings dtypes = request.options["dtypes"].strings();
    require(dtypes.empty() || dtypes.size() == rules.fields.size(),
            "dtypes needs one type for each of ext");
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
    if (is_inferred_) refuse_scattered_samples();
  }

 private:
  void infer_fields(const Schema& declared) {
    std::unordered_set<std::string> names;
    probe_records([&](const TarShard& shard, std::int64_t record) {
      for (const std::string& extension : extensions_of(shard.components(record))) {
        const std::string name(without_gz(extension));
        if (!names.contains(extension) && names.insert(name).second) fields_.push_back({{name}});
      }
    });
    for (const auto& field : declared) {
      if (!names.contains(field.name)) fields_.push_back({{field.name}});
    }
  }

  bool is_taken(const Component& part) const {
    return takers_.contains(part.extension) || takers_.contains(without_gz(part.extension));
  }

  /// In an archive that has all its images and then all its captions, the first half would pass for
  /// a dataset. One odd record, such as a README.md, is only a bad sample.
  void refuse_scattered_samples() const {
    constexpr std::int64_t kProbes = 16;
    const std::int64_t unseen = (is_lazy() ? shard(0).size() : size()) - SchemaInference::kSamples;
    const std::int64_t probes = std::min(kProbes, unseen);
    int strays = 0;
    for (std::int64_t nth = 0; nth < probes; ++nth) {
      const std::int64_t index = SchemaInference::kSamples + (nth * unseen / probes);
      const std::optional<Component> stray = stray_at(find(index));
      if (!stray || ++strays < 2) continue;
      fail<DataError>(
          "{}: it has '{}', and none of the extensions of the first samples ({}). A sample's "
          "members must follow one another: pack them with tar --sort=name. If they do, name the "
          "fields with ext=, where 'jpg;png' takes either",
          source(index), stray->extension, fmt::join(schema_.names(), ", "));
    }
  }

  /// The first member of a record of which no field takes any.
  std::optional<Component> stray_at(Record record) const try {
    const TarShard& shard = own_shard(record.shard);
    const std::int64_t tag = shard.largest_tag(record.number);
    if (std::ranges::any_of(tags_, [&](const auto& tags) { return tags[0] == tag; }))
      return std::nullopt;
    const std::vector<Component> sample = shard.components(record.number);
    if (std::ranges::any_of(sample, [&](const Component& part) { return is_taken(part); }))
      return std::nullopt;
    return sample[0];
  } catch (const DataError&) {
    return std::nullopt;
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

  void read_record(const TarShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    const std::vector<Component> sample = shard.components(record, context.gatherer);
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
      with_context(found->member.name,
                   [&] { read_field(shard.source(), *found, i, context.gatherer, *row[i]); });
    }
    for (const Component& part : sample) {
      if (is_inferred_ && !is_taken(part))
        refuse_unseen_field(part.extension, row, ", or name the fields with ext=");
    }
  }

  void read_field(const Source& archive, const Component& component, std::size_t field,
                  const storage::Gatherer* gatherer, Slot& slot) const {
    const TarMember& member = component.member;
    const Feature& feature = slot.feature();
    const bool is_plain = fields_[field].takes_plain(component.extension);
    if (!member.unreadable_as.empty()) fail<DataError>("it is {}", member.unreadable_as);
    archive.require(member.offset, member.size);
    if (is_plain && feature.dtype == DType::uint8 && feature.shape.rank() > 0) {
      return archive.read(member.offset, slot.allocate(fit_shape(slot, member.size)), gatherer);
    }
    const Tensor stored = archive.bytes(member.offset, member.size, gatherer);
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
  bool is_inferred_;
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
                  {"dtypes", dtypes, Value::List{},
                   "For each of ext, a type to take its bytes as."},
                  {"index_paths", paths, {}, "An index file for each shard. None is needed."},
                  features_option(),
                  samples_per_shard_option()},
      .open =
          [](const OpenRequest& request) {
            const std::vector<std::string> files = shard_files(request, {".tar", ".tgz"});
            return std::make_shared<WebDatasetReader>(
                request, files, files_per_shard(request, "index_paths", files.size()),
                Rules(request.options));
          },
      .claim =
          [](const Probe& probe) {
            return claim_by_signature(storage::is_tar_header(probe.head), probe, {".tar", ".tgz"});
          },
      .other_names = {"tar", "wds"},
  };
}

}  // namespace feedline
