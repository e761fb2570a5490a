#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "containers/tar.h"

// Members that follow one another and share a key are a sample.

namespace feedline::webdataset {

using Strings = std::vector<std::string>;

struct Component {
  storage::TarMember member;
  /// The path up to the first dot of its base name, and what follows that dot.
  std::string key;
  std::string extension;
};

/// None for what is no part of a sample: folders, hidden files and names without a dot.
std::optional<Component> as_component(const storage::TarMember& member, bool folds_case);
Strings extensions_of(const std::vector<Component>& sample);
std::string_view without_gz(std::string_view extension);

/// The extensions that a field takes.
struct Wanted {
  Strings extensions;

  bool takes_plain(std::string_view extension) const;
  bool takes(std::string_view extension) const {
    return takes_plain(extension) || takes_plain(without_gz(extension));
  }
};

/// What the options say about which members and samples count.
struct Rules {
  enum class Missing : std::uint8_t { empty, skip, error, raise_when_read };

  explicit Rules(const Options& options);

  bool checks_early() const { return missing == Missing::skip || missing == Missing::error; }
  /// Whether the index lists a sample.
  bool keeps(const std::vector<Component>& sample) const;

  bool folds_case;
  std::vector<Wanted> fields;
  Missing missing = Missing::raise_when_read;
  /// Of the index.
  std::string kind;
};

}  // namespace feedline::webdataset
