#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>
#include <feedline/file_system.h>
#include <feedline/format_list.h>
#include <feedline/option.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// What detection shows a format of one path. It is valid during that call only.
struct Probe {
  /// Absolute, or a URL.
  std::string path;
  bool is_folder = false;
  /// A file's first 4 KiB, after inflating gzip or zstd. Empty for a folder.
  std::string head;
  /// For a format that must see more than `head`. Detection never leaves it null.
  const FileSystem* file_system = nullptr;
  /// What a folder holds, without hidden names. For a folder, detection never leaves it null.
  const Listing* listing = nullptr;
};

/// The scores of a format's claims, by the kind of evidence. The highest score wins. A format adds
/// one or two to outrank a more general format that has the same evidence.
namespace claims {

inline constexpr int none = 0;
/// It takes a folder in which no other format finds anything of its own.
inline constexpr int fallback = 10;
/// The bytes can be parsed in this way, or the file has an extension that other data has too.
inline constexpr int guess = 20;
/// It holds words, bytes or files that are typical of the format.
inline constexpr int content = 30;
/// Only this format uses the extension.
inline constexpr int extension = 40;
/// It has the format's magic number or checksum.
inline constexpr int signature = 50;
inline constexpr int certain = 100;

}  // namespace claims

/// What a format is asked to open. It is valid during that call only.
struct OpenRequest {
  /// Absolute paths or URLs, in the caller's order, with globs and braces expanded. Folders are
  /// left as they are. It is empty if the caller gave only options.
  std::vector<std::string> paths;
  /// Every option of the format's table, with its declared type or else its default.
  Options options;
  /// The dataset's own, and never null. A reader keeps it if it opens files later.
  FileSystemPtr file_system;
  /// With the option `split`, the folder of all the splits, of which `paths` holds the one that was
  /// chosen. Empty otherwise, and if the options list the files.
  std::string split_root{};
};

/// Makes a format's reader, and never returns null. It throws a DataError that names the file if
/// the data is not of the format, and an OptionError if the options contradict each other.
class OpenFunction : public std::function<std::shared_ptr<const Reader>(const OpenRequest&)> {
 public:
  using function::function;

  /// For a function that needs only the request's paths and options.
  template <std::invocable<const std::vector<std::string>&, const Options&> Function>
  OpenFunction(Function open)  // NOLINT(google-explicit-constructor): it stands for the function.
      : function([open = std::move(open)](const OpenRequest& request) mutable {
          return open(request.paths, request.options);
        }) {}
};

/// A kind of dataset that `open` can recognize and read. Only `name` and `open` are required. Its
/// functions may be called from several threads at once.
struct Format {
  /// What `open_as` and `format=` take.
  std::string name;
  /// One sentence for help and the reference.
  std::string summary{};
  /// Any other option is an OptionError. A format that has the option `split` finds its own splits.
  OptionTable options{};
  /// A short way to claim: true is `claims::certain`, and false leaves the answer to `claim`.
  std::function<bool(const Probe&)> detect{};
  OpenFunction open{};

  /// Returns how sure the format is that the path is its own; see `claims`. Every format is asked
  /// about the first path that is not empty. If that is a folder which none claims, they are asked
  /// about files in it. A DataError counts as `claims::none`.
  std::function<int(const Probe&)> claim{};
  /// Returns how sure the format is from the caller's options alone, which are not checked yet and
  /// may be null. From `claims::certain` on, no path is probed. A lower score counts only if there
  /// is no path, or it is a folder in which no format finds a file of its own.
  std::function<int(const Options& given)> claim_options{};

  /// What other libraries call the format, in lower case. Asking for one of these is an OptionError
  /// that gives the right name.
  std::vector<std::string> other_names{};
  /// The options that list the dataset's files. With one of them a folder is only the base of
  /// relative names, and its layout is not checked.
  std::vector<std::string> file_list_options{};
  /// The option that may name that base in place of a path.
  std::string root_option{};
  /// Whether it reads even a folder of splits as it is, when the caller names the format.
  bool takes_any_folder = false;
};

/// Adds a format for the life of the process. It wins over earlier ones whose claims are equal.
/// Throws an OptionError if it lacks a name or `open`, or if the name is taken. Thread-safe.
FEEDLINE_API void register_format(Format format);
/// Returns a copy of every format, with the last that was registered first. Thread-safe.
FEEDLINE_API std::vector<Format> formats();

/// Files, folders, globs ("**" spans folders) and brace patterns ("{000..127}", "{a,b}"), which may
/// be URLs. A pattern that is itself the path of a file is taken as it is.
class Paths {
 public:
  // NOLINTBEGIN(google-explicit-constructor): one path or several read alike.
  Paths() = default;
  Paths(const char* path) : patterns_{path} {}
  Paths(std::string path) : patterns_{std::move(path)} {}
  Paths(std::vector<std::string> paths) : patterns_(std::move(paths)) {}
  Paths(std::initializer_list<std::string> paths) : patterns_(paths) {}
  // NOLINTEND(google-explicit-constructor)

  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
};

/// Opens the dataset at `paths` with the format whose claim is highest. `options` are that
/// format's, and `split`, which chooses a subfolder of a folder of splits. The dataset keeps the
/// settings for URLs and the credentials that are in force now.
///
/// Throws a NotFoundError if a path leads nowhere, a DataError that says what is there if no format
/// claims it, and an OptionError for a wrong option. Thread-safe.
FEEDLINE_API Dataset open(const Paths& paths, const Options& options = {});
/// As `open`, with the format of that name. An unknown name is an OptionError.
FEEDLINE_API Dataset open_as(std::string_view format, const Paths& paths,
                             const Options& options = {});
/// Returns the name of the format that `open` would use. It fails as `open` does, but does not
/// check the format's own options.
FEEDLINE_API std::string detect_format(const Paths& paths, const Options& options = {});

namespace readers {

/// A function object that calls `open_as`. There is one for each of Feedline's own formats, as in
/// `readers::tfrecord(paths, options)`.
struct NamedFormat {
  std::string_view name;

  Dataset operator()(const Paths& paths, const Options& options = {}) const {
    return open_as(name, paths, options);
  }
};

#define FEEDLINE_DECLARE(name) inline constexpr NamedFormat name{#name};
FEEDLINE_FORMATS(FEEDLINE_DECLARE)
#undef FEEDLINE_DECLARE

/// Returns a dataset of `size` samples, of which sample i is `get(i)`. The dataset owns `get`, and
/// many threads call it at once. Fields that `features` leaves out are inferred from the first 100
/// samples, which are read now. `Dataset::explain` calls the function `description`.
FEEDLINE_API Dataset function(std::int64_t size, std::function<Sample(std::int64_t)> get,
                              const Schema& features = {}, std::string description = "a function");

}  // namespace readers

}  // namespace feedline
