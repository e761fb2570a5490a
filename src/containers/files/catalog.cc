#include "containers/files/catalog.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "storage/path.h"

namespace feedline {
namespace {

// Small blocks keep the slack of growing them small.
constexpr std::int64_t kNamesPerBlock = 4096;

Labels parse_labels(const Value::List& given) {
  const auto number = [](const Value& value) {
    return value.is<std::int64_t>() ? Labels::Number(value.integer()) : value.number();
  };
  Labels labels;
  for (const Value& label : given) {
    std::vector<Labels::Number> numbers;
    if (label.is<Value::List>()) {
      labels.declare_vectors();
      for (const Value& item : label.list()) numbers.push_back(number(item));
    } else {
      numbers.push_back(number(label));
    }
    labels.push_back(numbers);
  }
  return labels;
}

}  // namespace

void FileNames::push_back(std::string_view path) {
  if (blocks_.empty() || !blocks_.back().folder.empty() ||
      blocks_.back().names.size() >= kNamesPerBlock) {
    storage::Names names;
    if (!blocks_.empty()) names.reserve(kNamesPerBlock, blocks_.back().names.text_bytes() * 9 / 8);
    blocks_.push_back({size_, "", std::move(names)});
  }
  blocks_.back().names.push_back(path);
  ++size_;
}

void FileNames::append_folder(std::string folder, storage::Names files) {
  const std::int64_t count = files.size();
  if (count > 0) blocks_.push_back({size_, std::move(folder), std::move(files)});
  size_ += count;
}

std::string FileNames::operator[](std::int64_t index) const {
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, index, {}, &Block::first));
  return storage::join(block.folder, block.names[index - block.first]);
}

void Labels::push_back(std::span<const Number> label) {
  if (count_ == 0) length_ = std::ssize(label);
  if (length_ != kVariable && length_ != std::ssize(label)) {
    for (std::int64_t i = 1; i <= count_; ++i) ends_.push_back(i * length_);
    length_ = kVariable;
  }
  for (const Number number : label) push_number(number);
  if (length_ == kVariable) ends_.push_back(ends_.back() + std::ssize(label));
  ++count_;
}

void Labels::push_back(std::int64_t label) {
  const Number number = label;
  push_back({&number, 1});
}

void Labels::push_number(Number number) {
  if (floats_.empty() && std::holds_alternative<std::int64_t>(number)) {
    integers_.push_back(std::get<std::int64_t>(number));
    return;
  }
  for (const std::int64_t earlier : std::exchange(integers_, {})) {
    floats_.push_back(static_cast<float>(earlier));
  }
  floats_.push_back(std::visit([](auto value) { return static_cast<float>(value); }, number));
}

Feature Labels::feature() const {
  return {floats_.empty() ? DType::int64 : DType::float32,
          length_ == 1 && !vectors_ ? Shape{} : Shape{length_}};
}

void Labels::write(std::int64_t index, Slot& slot) const {
  std::int64_t begin = index * length_;
  Shape shape = slot.feature().shape;
  if (length_ == kVariable) {
    begin = index == 0 ? 0 : ends_[index - 1];
    shape = {ends_[index] - begin};
  }
  const std::span<std::byte> out = slot.allocate(shape);
  if (out.empty()) return;
  const void* values =
      floats_.empty() ? static_cast<const void*>(&integers_[begin]) : &floats_[begin];
  std::memcpy(out.data(), values, out.size());
}

void Labels::add_to(Hash& hash) const {
  hash.add(length_).add(vectors_).add(std::as_bytes(std::span(ends_)));
  hash.add(std::as_bytes(std::span(integers_))).add(std::as_bytes(std::span(floats_)));
}

FileCatalog catalog_of_names(FileSystemPtr fs, std::string root,
                             const std::vector<std::string>& names, const Value& labels) {
  FileCatalog catalog{std::move(fs), std::move(root)};
  for (const std::string& name : names) {
    require(name.find('\0') == std::string::npos, "a file's name must not hold a NUL byte");
    catalog.names.push_back(name);
  }
  if (labels.is_null()) {
    for (std::int64_t index = 0; index < std::ssize(names); ++index)
      catalog.labels.push_back(index);
    return catalog;
  }
  with_context("option 'labels'", [&] {
    require(labels.list().size() == names.size(), "there are {} labels for {} files",
            labels.list().size(), names.size());
    catalog.labels = parse_labels(labels.list());
  });
  return catalog;
}

}  // namespace feedline
