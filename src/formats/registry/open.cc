#include <feedline/config.h>
#include <feedline/format.h>

#include <algorithm>
#include <map>

#include "containers/layout/contents.h"
#include "containers/layout/roots.h"
#include "containers/layout/splits.h"
#include "containers/signature.h"
#include "core/error.h"
#include "core/options.h"
#include "formats/registry/claims.h"
#include "formats/registry/registry.h"
#include "storage/capabilities.h"
#include "storage/patterns.h"

namespace feedline {
namespace {

bool takes(const Format& format, std::string_view option) {
  return std::ranges::find(format.options, option, &OptionSpec::name) != format.options.end();
}

[[noreturn]] void fail_for_unknown_format(const Probe& probe) {
  const char* const advice =
      media::has_signature(probe.head) ? ", which no reader takes" : ". Name one with format=";
  fail<DataError>("{}: cannot tell the dataset's format: it is {}{}", probe.path,
                  media::describe_content(probe.head), advice);
}

/// One call of `open`. It makes the dataset's file system, and finds the split and the format.
class Opener {
 public:
  /// `named` is null if the format is to be detected, and otherwise must outlive this.
  Opener(const Paths& paths, const Options& options, const Format* named = nullptr)
      : fs_(make_file_system()),
        paths_(storage::expand_patterns(*fs_, paths.patterns())),
        listings_(*fs_),
        named_(named) {
    if (named_ == nullptr) named_ = owner_of_splits(options);
    for (const auto& [name, value] : options) {
      const bool is_general =
          (name == "split" || name == "config") && (named_ == nullptr || !takes(*named_, name));
      (is_general ? general_ : options_).append(name, value);
    }
    require(!is_given(general_, "config"),
            "config= does not apply: this dataset has no configurations");
    by_options_ =
        named_ != nullptr ? Claim{named_, claims::certain} : highest_claim(formats_, options_);
    enter_split();
  }

  const Format& format() {
    require(named_ != nullptr || !paths_.empty() || !options_.empty(), "no path was given");
    // The options always make a claim, since one format is the fallback.
    if (is_decided_by_options() || paths_.empty()) return *by_options_.format;

    std::string path = first_path_with_bytes();
    if (fs_->status(path).is_folder) {
      const Claim by_folder = claim_on_folder(path);
      if (by_folder.score > by_options_.score) return *by_folder.format;
      path = typical_file(listings_, recognizer(), path);
      if (path.empty()) return *by_options_.format;
    }
    const Probe probe = probe_file(*fs_, path);
    if (const Format* found = highest_claim(formats_, probe).format) return *found;
    fail_for_unknown_format(probe);
  }

  Dataset open() {
    const Format& chosen = format();
    configure();  // Takes in variables that were set since the last call.
    Options resolved = with_context(chosen.name + " reader",
                                    [&] { return resolve_options(chosen.options, options_); });
    return Dataset(chosen.open({paths_, std::move(resolved), fs_, split_root_}));
  }

 private:
  /// Some claims take many listings, so the formats are asked once.
  Claim claim_on_folder(const std::string& path) {
    const auto [known, is_new] = folder_claims_.try_emplace(path);
    if (!is_new) return known->second;
    static const Listing unknown;
    const Listing& listing = storage::has_folders(path) ? listings_.of(path) : unknown;
    return known->second = highest_claim(formats_, Probe{path, true, {}, fs_.get(), &listing});
  }

  /// The format that claims the one path, if it finds its own splits. Otherwise null.
  const Format* owner_of_splits(const Options& options) {
    if (paths_.size() != 1 || highest_claim(formats_, options).score >= claims::certain)
      return nullptr;
    const bool is_folder = fs_->status(paths_[0]).is_folder;
    if (!is_folder && !is_given(options, "split")) return nullptr;
    const Format* found = (is_folder ? claim_on_folder(paths_[0])
                                     : highest_claim(formats_, probe_file(*fs_, paths_[0])))
                              .format;
    return found != nullptr && takes(*found, "split") ? found : nullptr;
  }

  /// A format is sure of the folder, so its subfolders are no classes and no splits.
  bool is_one_dataset(const std::string& folder) {
    return (named_ == nullptr || named_->claim) && claim_on_folder(folder).score >= claims::certain;
  }

  bool is_decided_by_options() const { return by_options_.score >= claims::certain; }

  /// Then a folder is only the base of those names.
  bool options_list_files() const {
    return is_decided_by_options() &&
           std::ranges::any_of(by_options_.format->file_list_options,
                               [&](const std::string& name) { return is_given(options_, name); });
  }

  Recognize recognizer() const {
    return [this](const Probe& probe) {
      const Format* found = highest_claim(formats_, probe).format;
      return found != nullptr ? found->name : "";
    };
  }

  void enter_split() {
    if (named_ != nullptr && takes(*named_, "split")) return;
    const bool is_folder = paths_.size() == 1 && fs_->status(paths_[0]).is_folder;
    const bool has_split = is_given(general_, "split");
    require(is_folder || !has_split,
            "split= needs one folder, which holds a folder for each split");
    const bool takes_any_folder =
        options_list_files() || (named_ != nullptr && named_->takes_any_folder);
    if (!is_folder || (takes_any_folder && !has_split)) return;
    if (!has_split && is_one_dataset(paths_[0])) return;

    const std::string root = paths_[0];
    if (named_ == nullptr && !options_list_files())
      refuse_annotated_root(listings_, recognizer(), root);
    if (!has_split) return refuse_folder_of_splits(listings_, root);
    paths_[0] =
        find_split(listings_, root,
                   with_context("option 'split'", [&] { return general_["split"].string(); }));
    if (!options_list_files()) split_root_ = root;
  }

  /// An empty shard shows nothing of its format.
  const std::string& first_path_with_bytes() const {
    const auto found = std::ranges::find_if(
        paths_, [&](const std::string& path) { return fs_->status(path).size > 0; });
    return found != paths_.end() ? *found : paths_.front();
  }

  FileSystemPtr fs_;
  std::vector<std::string> paths_;
  Listings listings_;
  const Format* named_;
  const std::vector<Format> formats_ = formats();
  /// The reader's own, and those that go with every format.
  Options options_;
  Options general_;
  Claim by_options_;
  std::map<std::string, Claim> folder_claims_;
  std::string split_root_;
};

}  // namespace

std::string detect_format(const Paths& paths, const Options& options) {
  return Opener(paths, options).format().name;
}

Dataset open(const Paths& paths, const Options& options) { return Opener(paths, options).open(); }

Dataset open_as(std::string_view format, const Paths& paths, const Options& options) {
  const Format named = find_format(format);
  return Opener(paths, options, &named).open();
}

}  // namespace feedline
