#include <algorithm>
#include <map>
#include <set>

#include "containers/files/filters.h"
#include "containers/files/reader.h"
#include "containers/shard_files.h"
#include "containers/table/hub_features.h"
#include "core/classes.h"
#include "core/options.h"
#include "core/text.h"
#include "formats/hub/claim.h"
#include "formats/hub/repository.h"
#include "formats/registry/built_in.h"
#include "formats/registry/registry.h"
#include "formats/tables.h"
#include "storage/path.h"

namespace feedline {
namespace {

using hub::Names;

/// The format that reads a file, "media" for images, audio and video, or else its extension.
std::string reader_for(const std::string& name) {
  if (media_kind(name)) return "media";
  if (has_ending(name, {".jsonl", ".ndjson", ".json"})) return "jsonl";
  if (has_ending(name, {".csv", ".tsv"})) return "csv";
  if (has_ending(name, {".tar"})) return "webdataset";
  if (has_ending(name, {".txt"})) return ".txt";
  const std::string ending = to_lower(storage::extension(name));
  return ending == ".parquet" || ending == ".arrow" ? ending.substr(1) : ending;
}

/// The commonest. Of those that tie, one that Feedline has, and Parquet first.
std::string commonest_reader(const Names& files) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& file : files) ++counts[reader_for(file)];
  return std::ranges::max_element(counts, {},
                                  [](const auto& entry) {
                                    const auto& [reader, count] = entry;
                                    return std::tuple(!reader.starts_with('.') || count > 1, count,
                                                      reader == "parquet", reader == "arrow",
                                                      reader == "jsonl");
                                  })
      ->first;
}

class RepositoryOpener {
 public:
  explicit RepositoryOpener(const OpenRequest& request)
      : request_(request), chosen_(with_context(request.paths[0], [&] {
          return hub::select_files(*request.file_system, request.paths[0], request.options);
        })) {}

  std::shared_ptr<const Reader> open() {
    Names metadata;
    std::ranges::copy_if(chosen_.files, std::back_inserter(metadata), hub::is_folder_metadata);
    const bool has_media =
        std::ranges::any_of(chosen_.files, [](auto& name) { return media_kind(name).has_value(); });
    if (has_media && !metadata.empty()) return open_described_media(metadata);

    const std::string reader = commonest_reader(chosen_.files);
    if (reader.starts_with('.')) {
      fail<DataError>("{}: its data is in {} files, which Feedline does not read{}", chosen_.root,
                      reader, reader == ".zip" ? ": unpack them" : "");
    }
    std::erase_if(chosen_.files,
                  [&](const std::string& file) { return reader_for(file) != reader; });
    if (reader == "media") return open_media();
    // A card may choose some shards on purpose, and a server has all that there are.
    if (request_.file_system->client_for(chosen_.root) == nullptr && !is_named_one_by_one())
      with_context(chosen_.root, [&] { hub::require_all_shards(chosen_.files); });
    if (reader != "webdataset") return open_tables(reader, chosen_.files, false);
    const Format format = find_format("webdataset");
    return format.open(
        {paths_of(chosen_.files), options_for(format.options), request_.file_system});
  }

 private:
  bool is_named_one_by_one() const {
    const Value& named = table::member_of(chosen_.config, "data_files");
    return !named.is_null() && to_json(named).find('*') == std::string::npos;
  }

  Names paths_of(Names files) const {
    for (std::string& file : files) file = storage::join(chosen_.root, file);
    return files;
  }

  /// The caller's, which must all be in `table`, on top of `more`.
  Options options_for(const OptionTable& table, Options more = {}) const {
    for (const auto& [name, value] : request_.options) {
      if (name != "split" && name != "config" && !value.is_null() && value != false)
        more.set(name, value);
    }
    return resolve_options(table, more);
  }

  std::shared_ptr<const Reader> open_tables(const std::string& reader, const Names& files,
                                            bool is_metadata) const {
    OpenRequest request{paths_of(files), options_for(table::table_options()), request_.file_system};
    const auto format = [&] {
      if (reader == "parquet") return parquet_tables();
      if (reader != "csv") return reader == "arrow" ? arrow_tables() : jsonl_tables();
      Options dialect = {{"header", true}};
      for (const char* key : {"sep", "delimiter"}) {
        const Value& given = table::member_of(chosen_.config, key);
        if (given.is<std::string>() && given.string().size() == 1) dialect.set("delimiter", given);
      }
      return csv_tables(resolve_options(find_format("csv").options, dialect));
    };
    refuse_unknown_settings();
    return table::open_tables(format(), request, request.paths, {chosen_.features, is_metadata});
  }

  /// To pass over one of these would give other samples than `datasets` does.
  void refuse_unknown_settings() const {
    for (const char* key : {"field", "names", "column_names", "header", "skiprows", "usecols",
                            "quoting", "quotechar", "filters"}) {
      if (table::member_of(chosen_.config, key).is_null()) continue;
      fail<DataError>(
          "{}: its README.md sets the option '{}', which is not supported: open the files with "
          "their own reader",
          chosen_.root, key);
    }
  }

  std::shared_ptr<const Reader> open_described_media(const Names& metadata) const {
    const std::string reader = reader_for(metadata[0]);
    if (!std::ranges::all_of(metadata,
                             [&](const std::string& name) { return reader_for(name) == reader; }))
      fail<DataError>("{}: its metadata files are of several formats", chosen_.root);
    const Dataset all(open_tables(reader, metadata, true));
    const std::string folder = storage::common_folder(paths_of(metadata));
    const Names own = paths_of(chosen_.files);
    const std::set<std::string_view> wanted(own.begin(), own.end());
    const auto is_other_split = [&](const std::string& name) {
      const std::string path = storage::join(chosen_.root, name);
      return media_kind(name) && !wanted.contains(path) &&
             std::ranges::any_of(metadata, [&](const std::string& table) {
               const std::string_view above = storage::folder_of(table);
               return above.empty() || name.starts_with(std::string(above) + '/');
             });
    };
    if (std::ranges::none_of(chosen_.all_files, is_other_split)) return all.reader();
    // The table describes other splits too.
    std::vector<std::int64_t> rows;
    for (std::int64_t row = 0; row < all.size(); ++row) {
      if (wanted.contains(storage::join(folder, all.reader()->name(row)))) rows.push_back(row);
    }
    return all.take(std::move(rows)).reader();
  }

  /// A label is the parent folder's name, if there are several and all files lie equally deep.
  std::shared_ptr<const Reader> open_media() const {
    options_for({});
    std::set<std::string_view> classes;
    std::set<std::int64_t> depths;
    for (const std::string& file : chosen_.all_files) {
      if (!media_kind(file)) continue;
      const std::string_view parent = storage::base_name(storage::folder_of(file));
      classes.insert(parent);
      depths.insert(std::ranges::count(file, '/'));
    }
    const bool are_splits =
        std::ranges::all_of(classes, [](auto name) { return !hub::splits_named_in(name).empty(); });
    const bool has_labels = classes.size() > 1 && depths.size() == 1 && !are_splits;

    FileCatalog catalog{
        .file_system = request_.file_system, .root = chosen_.root, .is_scanned = true};
    const std::vector<std::string_view> sorted(classes.begin(), classes.end());
    for (const std::string& file : chosen_.files) {
      catalog.names.push_back(file);
      catalog.labels.push_back(
          std::ranges::lower_bound(sorted, storage::base_name(storage::folder_of(file))) -
          sorted.begin());
    }
    Classes named;
    for (const std::string_view name : sorted)
      named.entries.push_back({std::string(name), std::ssize(named.entries)});
    if (has_labels) named.describe_in(catalog.metadata);
    const std::string field(media_field(chosen_.files[0]));
    const Dataset files(make_file_reader(std::move(catalog), field));
    return has_labels ? files.reader() : files.select({field}).reader();
  }

  const OpenRequest& request_;
  hub::Selection chosen_;
};

}  // namespace

Format huggingface_format() {
  OptionTable options = {
      {"split",
       OptionType::string,
       {},
       "The split to read. It may be left out if there is only one."},
      {"config", OptionType::string, {}, "The configuration to read, if not the default one."}};
  std::ranges::copy(table::table_options(), std::back_inserter(options));
  return {
      .name = "huggingface",
      .summary =
          "A Hugging Face repository, its local cache, a `save_to_disk` folder, or media with a "
          "metadata file.",
      .options = std::move(options),
      .open =
          [](const OpenRequest& request) {
            require(request.paths.size() == 1 &&
                        request.file_system->status(request.paths[0]).is_folder,
                    "give one folder");
            return RepositoryOpener(request).open();
          },
      .claim = hub::claim_repository,
      .other_names = {"datasets", "hf", "videofolder"},
  };
}

}  // namespace feedline
