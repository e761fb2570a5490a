#include "views/rope.h"

#include <algorithm>

#include "core/error.h"
#include "core/view.h"
#include "views/alignment.h"
#include "views/chunks.h"

namespace feedline::rope {
namespace {

/// A leaf. It takes rows of any schema that admits its base's.
class Stretch final : public View {
 public:
  Stretch(const Dataset& base, std::int64_t begin, std::int64_t end)
      : View(base), begin_(begin), end_(end) {}

  Dataset cut(std::int64_t begin, std::int64_t end) const {
    return Dataset(std::make_shared<Stretch>(base_dataset(), begin_ + begin, begin_ + end));
  }

  std::int64_t size() const override { return end_ - begin_; }
  void read(std::int64_t index, const Context& context, Row row) const override {
    read_widened(base(), begin_ + index, context, row);
  }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(begin_ + index, field, epoch);
  }
  std::vector<std::int64_t> chunk_starts() const override {
    return chunks_of_subset(base(), size(), [&](std::int64_t index) { return begin_ + index; });
  }
  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    explanation.add_part(base(), demand);
  }

 private:
  std::optional<Hash> difference() const override { return Hash().add(begin_).add(end_); }

  std::int64_t begin_;
  std::int64_t end_;
};

int height(const Dataset& rope);

class Branch final : public Derived {
 public:
  Branch(const Dataset& left, const Dataset& right)
      : Derived({left, right}),
        middle_(left.size()),
        height_(1 + std::max(rope::height(left), rope::height(right))) {
    require(!__builtin_add_overflow(middle_, right.size(), &size_), "there are too many samples");
  }

  const Dataset& left() const { return inputs()[0]; }
  const Dataset& right() const { return inputs()[1]; }
  int height() const { return height_; }

  std::int64_t size() const override { return size_; }
  const Schema& schema() const override { return left().schema(); }
  void read(std::int64_t index, const Context& context, Row row) const override {
    if (index < middle_) return left().reader()->read(index, context, row);
    right().reader()->read(index - middle_, context, row);
  }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return index < middle_ ? left().reader()->locate(index, field, epoch)
                           : right().reader()->locate(index - middle_, field, epoch);
  }
  std::vector<std::int64_t> chunk_starts() const override {
    std::vector<std::int64_t> starts = left().reader()->chunk_starts();
    const std::vector<std::int64_t> later = right().reader()->chunk_starts();
    if (starts.empty() && later.empty()) return {};
    if (starts.empty()) starts = {0};
    if (later.empty()) starts.push_back(middle_);
    for (const std::int64_t start : later) starts.push_back(middle_ + start);
    return starts;
  }
  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    if (explanation.has_room_for_parts()) Derived::explain(explanation, demand);
  }

 private:
  std::optional<Hash> difference() const override { return Hash().add("branch"); }

  std::int64_t middle_;
  std::int64_t size_ = 0;
  int height_;
};

const Branch* as_branch(const Dataset& rope) {
  return dynamic_cast<const Branch*>(rope.reader().get());
}

int height(const Dataset& rope) {
  const Branch* top = as_branch(rope);
  return top != nullptr ? top->height() : 0;
}

Dataset branch(const Dataset& left, const Dataset& right) {
  return Dataset(std::make_shared<Branch>(left, right));
}

/// As in an AVL tree, for heights that differ by at most two.
Dataset rebalanced(const Dataset& left, const Dataset& right) {
  if (height(left) > height(right) + 1) {
    const Branch& top = *as_branch(left);
    if (height(top.left()) >= height(top.right()))
      return branch(top.left(), branch(top.right(), right));
    const Branch& inner = *as_branch(top.right());
    return branch(branch(top.left(), inner.left()), branch(inner.right(), right));
  }
  if (height(right) > height(left) + 1) {
    const Branch& top = *as_branch(right);
    if (height(top.right()) >= height(top.left()))
      return branch(branch(left, top.left()), top.right());
    const Branch& inner = *as_branch(top.left());
    return branch(branch(left, inner.left()), branch(inner.right(), top.right()));
  }
  return branch(left, right);
}

}  // namespace

Dataset whole(const Dataset& dataset) {
  return Dataset(std::make_shared<Stretch>(dataset, 0, dataset.size()));
}

Dataset join(const Dataset& left, const Dataset& right) {
  if (left.size() == 0 || right.size() == 0) return right.size() == 0 ? left : right;
  if (height(left) > height(right) + 1)
    return rebalanced(as_branch(left)->left(), join(as_branch(left)->right(), right));
  if (height(right) > height(left) + 1)
    return rebalanced(join(left, as_branch(right)->left()), as_branch(right)->right());
  return branch(left, right);
}

Dataset cut(const Dataset& rope, std::int64_t begin, std::int64_t end) {
  if (begin == 0 && end == rope.size()) return rope;
  const Branch* top = as_branch(rope);
  if (top == nullptr) return dynamic_cast<const Stretch&>(*rope.reader()).cut(begin, end);
  const std::int64_t middle = top->left().size();
  if (end <= middle) return cut(top->left(), begin, end);
  if (begin >= middle) return cut(top->right(), begin - middle, end - middle);
  return join(cut(top->left(), begin, middle), cut(top->right(), 0, end - middle));
}

}  // namespace feedline::rope
