#pragma once

#include <map>
#include <string>

namespace feedline::storage {

/// The keys of a profile in AWS's two files. One that is indented under `s3 =` is "s3.KEY", and one
/// of the profile's `services` section is "services.s3.KEY".
struct AwsProfile {
  /// A file that is missing or empty adds nothing.
  static AwsProfile read(const std::string& name, const std::string& config_file,
                         const std::string& credentials_file);

  /// Empty if it is not there.
  std::string operator[](const std::string& key) const {
    const auto found = keys.find(key);
    return found != keys.end() ? found->second : "";
  }

  bool exists = false;
  std::map<std::string, std::string> keys;
};

}  // namespace feedline::storage
