#include "formats/webdataset/rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/choose.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline::webdataset {

std::optional<Component> as_component(const storage::TarMember& member, bool folds_case) {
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

Strings extensions_of(const std::vector<Component>& sample) {
  Strings all;
  for (const Component& component : sample) all.push_back(component.extension);
  return all;
}

bool Wanted::takes_plain(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

Rules::Rules(const Options& options) : folds_case(!options["case_sensitive_extensions"].boolean()) {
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
  kind = fmt::format(
      "tar 3 {}",
      checks_early() ? fmt::format("{} {} {}", behavior, folds_case, to_json(options["ext"])) : "");
}

bool Rules::keeps(const std::vector<Component>& sample) const {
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

}  // namespace feedline::webdataset
