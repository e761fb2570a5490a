#pragma once

#include <feedline/file_system.h>

#include <string>

#include "platform/descriptor.h"

namespace feedline::storage {

/// It is read, never mapped: a mapped file that shrinks kills the process.
class LocalFile final : public File {
 public:
  explicit LocalFile(std::string path);
  LocalFile(std::string path, platform::Descriptor descriptor);

  std::int64_t size() const override { return size_; }
  FileStatus status() const override;
  void read(std::int64_t offset, std::span<std::byte> out) const override;

  int descriptor() const { return descriptor_.get(); }

 private:
  void measure();

  platform::Descriptor descriptor_;
  std::int64_t size_ = 0;
};

/// Follows links. None if nothing is there.
std::optional<FileStatus> find_local_status(const std::string& path);

}  // namespace feedline::storage
