#pragma once

#include <feedline/format.h>

#include <string>

#include "formats/hub/splits.h"

namespace feedline::hub {

/// The files of one split of one configuration.
struct Selection {
  /// The folder to which the names are relative.
  std::string root;
  Names files;
  /// Those of all the configuration's splits.
  Names all_files{};
  /// What the card or dataset_info.json says, or null.
  Value features{};
  /// The card's entry for the configuration, which may hold options for the reader.
  Value config{};
};

/// Finds the files that the options `config` and `split` choose, in a repository, its folder in the
/// local cache, or what `save_to_disk` wrote. An OptionError lists the choices.
Selection select_files(const FileSystem& fs, const std::string& folder, const Options& options);

/// Whether a name is that of the table in an imagefolder, an audiofolder or a videofolder.
bool is_folder_metadata(std::string_view name);

}  // namespace feedline::hub
