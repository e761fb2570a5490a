#include "core/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"
#include "core/view.h"

namespace feedline {
namespace {

constexpr int kMostParts = 20;
constexpr std::size_t kMostNames = 10;
constexpr std::string_view kMoreParts = "- and more";

}  // namespace

Explanation::Demand Explanation::all_fields(const Reader& reader) {
  Demand demand;
  for (const auto& field : reader.schema()) demand[field.name];
  return demand;
}

void Explanation::add_reader(const Reader& reader, const Demand& demand) {
  if (const auto* derived = dynamic_cast<const Derived*>(&reader))
    return derived->explain(*this, demand);
  add_format(reader, demand);
}

void Explanation::add_format(const Reader& reader, const Demand& demand) {
  std::vector<std::string> names;
  Group group = 0;
  for (std::size_t field = 0; field < reader.schema().size(); ++field) {
    const auto wanted = demand.find(reader.schema().at(field).name);
    if (wanted == demand.end()) continue;
    names.push_back(wanted->first);
    const PendingType given = reader.pending_type(field);
    if (given != nullptr && given == wanted->second.pending) group = wanted->second.group;
  }
  std::string origin = reader.describe();
  if (origin.empty() && reader.size() > 0) origin = "the first is " + reader.source(0);
  add_line(fmt::format("read {} of {} {}{}{}", names.empty() ? "no field" : list_of_fields(names),
                       reader.size(), reader.size() == 1 ? "sample" : "samples",
                       origin.empty() ? "" : ": ", origin),
           group);
}

void Explanation::add_part(const Reader& reader, const Demand& demand) {
  if (!has_room_for_parts()) return;
  ++parts_;
  const std::size_t first = lines_.size();
  const std::size_t margin = indent_.size();
  indent_ += "  ";
  add_reader(reader, demand);
  indent_.resize(margin);
  if (first < lines_.size()) lines_[first].text[margin] = '-';
}

bool Explanation::has_room_for_parts() {
  if (parts_ < kMostParts) return true;
  if (lines_.empty() || !lines_.back().text.ends_with(kMoreParts))
    add_line(std::string(kMoreParts));
  return false;
}

void Explanation::add_line(std::string text, Group group) {
  lines_.push_back({indent_ + printable(without_secrets(std::move(text))), group});
}

std::string Explanation::text() const {
  std::map<Group, int> sizes;
  for (const Line& line : lines_) ++sizes[line.group];
  std::map<Group, std::size_t> numbers;
  std::string all;
  for (const auto& [text, group] : lines_) {
    all += (all.empty() ? "" : "\n") + text;
    if (group == 0 || sizes[group] < 2) continue;
    all += fmt::format("  [fused {}]", numbers.emplace(group, numbers.size() + 1).first->second);
  }
  return all;
}

std::string list_of_fields(const std::vector<std::string>& names) {
  const std::span shown = std::span(names).first(std::min(names.size(), kMostNames));
  const std::size_t more = names.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace feedline
