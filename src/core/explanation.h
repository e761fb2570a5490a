#pragma once

#include <feedline/reader.h>

#include <map>
#include <string>
#include <vector>

namespace feedline {

/// The text of `Dataset::explain`, which is written by walking the views as a read would.
class Explanation {
 public:
  /// Steps that are fused share one. 0 is none.
  using Group = int;

  /// What a field's slot would accept, and the group of the step that would take it.
  struct Want {
    PendingType pending = nullptr;
    Group group = 0;
  };
  /// The fields that are wanted, by name.
  using Demand = std::map<std::string, Want>;

  static Demand all_fields(const Reader& reader);

  /// Adds the lines for reading `demand`. Names that `reader` lacks are ignored.
  void add_reader(const Reader& reader, const Demand& demand);
  /// The same for one of several datasets that are combined, as an item of a list.
  void add_part(const Reader& reader, const Demand& demand);
  /// False once many parts have been listed: there may be billions.
  bool has_room_for_parts();

  Group new_group() { return ++groups_; }
  void add_line(std::string text, Group group = 0);

  std::string text() const;

 private:
  struct Line {
    std::string text;
    Group group;
  };

  void add_format(const Reader& reader, const Demand& demand);

  std::vector<Line> lines_;
  Group groups_ = 0;
  int parts_ = 0;
  std::string indent_;
};

/// The names, with commas. A long list is cut short.
std::string list_of_fields(const std::vector<std::string>& names);

}  // namespace feedline
