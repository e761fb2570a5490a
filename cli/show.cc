#include <fcntl.h>
#include <feedline/error.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "commands.h"

namespace feedline::cli {
namespace {

namespace fs = std::filesystem;

/// Whether a new file in the working folder would lie among the data at `path`.
bool covers_working_folder(const std::string& path) {
  if (path.find("://") != std::string::npos) return false;
  std::error_code ignored;
  const std::size_t wildcard = fs::exists(path, ignored) ? path.npos : path.find_first_of("*?[{");
  const fs::path named = fs::current_path() / path.substr(0, wildcard);
  const bool is_folder = wildcard == path.npos && fs::is_directory(named, ignored);
  const fs::path folder = is_folder ? named : named.parent_path();
  // A file's neighbours belong with it, and all that lies below a folder or a pattern of folders.
  const bool is_tree = is_folder || path.find('/', wildcard) != path.npos;
  for (fs::path here = fs::current_path();; here = here.parent_path()) {
    if (fs::equivalent(here, folder, ignored)) return true;
    if (!is_tree || here == here.root_path()) return false;
  }
}

/// Creates sheet.png, or the first of sheet-2.png, sheet-3.png and so on that is free.
std::string create_sheet_file(const fs::path& folder) {
  for (int number = 1;; ++number) {
    const fs::path path =
        folder / (number == 1 ? "sheet.png" : fmt::format("sheet-{}.png", number));
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor >= 0) close(descriptor);
    // Any other error shows when the file is written.
    if (descriptor >= 0 || errno != EEXIST) return path;
  }
}

fs::path create_temporary_folder() {
  std::string folder = fs::temp_directory_path() / "feedline-sheet-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw IoError(folder + ": it cannot be made: name the sheet's file with -o");
  return folder;
}

}  // namespace

Value::Map show(const Dataset& dataset, const std::vector<std::string>& paths,
                const ShowOptions& options, std::string output) {
  const Sheet sheet = feedline::show(dataset, options);
  if (output.empty()) {
    // A list may name files anywhere.
    const bool is_in_dataset = std::ranges::any_of(paths, covers_working_folder) ||
                               std::ranges::any_of(sheet.indices, [&](std::int64_t index) {
                                 return covers_working_folder(dataset.source(index));
                               });
    output = create_sheet_file(is_in_dataset ? create_temporary_folder() : fs::path());
  }
  sheet.save(output);
  return {{"output", output},
          {"height", sheet.pixels.shape()[0]},
          {"width", sheet.pixels.shape()[1]},
          {"indices", sheet.indices},
          {"bad", sheet.errors}};
}

void print_show(const Value::Map& report) {
  for (const Value& error : report["bad"].list()) fmt::print("{}\n", printable(error.string()));
  fmt::print("{} shows {} samples\n", report["output"].string(), report["indices"].list().size());
}

}  // namespace feedline::cli
