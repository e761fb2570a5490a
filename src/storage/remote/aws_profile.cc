#include "storage/remote/aws_profile.h"

#include "core/text.h"
#include "storage/local/file.h"
#include "storage/text_lines.h"

namespace feedline::storage {
namespace {

/// "a" for "[profile a]", and "services a" for "[services  a]".
std::string section_name(std::string_view heading) {
  const std::string_view name = trim(heading.substr(1, heading.find(']') - 1));
  if (name.starts_with("profile ")) return std::string(trim(name.substr(8)));
  return name.starts_with("services ") ? "services " + std::string(trim(name.substr(9)))
                                       : std::string(name);
}

/// Adds the keys of one section of an INI file, behind `prefix`. False if there is no such section.
bool read_section(const std::string& path, const std::string& section, const std::string& prefix,
                  std::map<std::string, std::string>& keys) {
  if (find_local_status(path).value_or(FileStatus{}).size == 0) return false;
  const std::string text = LocalFile(path).contents();
  bool exists = false;
  bool is_inside = false;
  std::string outer;
  std::size_t outer_indent = SIZE_MAX;
  TextLines lines(text);
  while (const std::optional<std::string_view> raw = lines.next_raw()) {
    const std::string_view line = trim(*raw);
    const std::size_t sign = line.find_first_of("=:");
    if (line.starts_with('[')) {
      is_inside = section_name(line) == section;
      exists |= is_inside;
      outer_indent = SIZE_MAX;
    } else if (is_inside && sign != std::string_view::npos && !line.starts_with('#') &&
               !line.starts_with(';')) {
      const std::string key = to_lower(trim(line.substr(0, sign)));
      const std::string_view value = trim(line.substr(sign + 1));
      const std::size_t indent = raw->find_first_not_of(kBlanks);
      const bool is_nested = indent > outer_indent;
      keys[(is_nested ? outer : prefix) + key] = value;
      if (is_nested) continue;
      outer = prefix + key + '.';
      outer_indent = value.empty() ? indent : SIZE_MAX;
    }
  }
  return exists;
}

}  // namespace

AwsProfile AwsProfile::read(const std::string& name, const std::string& config_file,
                            const std::string& credentials_file) {
  AwsProfile profile;
  for (const std::string* file : {&config_file, &credentials_file})
    profile.exists |= read_section(*file, name, "", profile.keys);
  if (const std::string services = profile["services"]; !services.empty())
    read_section(config_file, "services " + services, "services.", profile.keys);
  return profile;
}

}  // namespace feedline::storage
