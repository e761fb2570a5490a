#pragma once

#include <feedline/slot.h>

#include <utility>

namespace feedline {

/// Lets a video reader hand a clip to image ops before its frames are converted, through any views
/// that lie between them and pass the slot on. It lives on the stack of the one who reads the slot.
class Handover {
 public:
  /// Without `accepts`, it only shields the slot from handovers further out.
  Handover(const Slot& slot, bool accepts)
      : slot_(slot), accepts_(accepts), outer_(std::exchange(innermost_, this)) {}
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() { innermost_ = outer_; }

  /// Null if the slot must be filled as usual.
  static Handover* in_place_of(const Slot& slot) {
    Handover* found = innermost_;
    while (found != nullptr && &found->slot_ != &slot) found = found->outer_;
    return found != nullptr && found->accepts_ ? found : nullptr;
  }

  void give(Tensor deferred) { deferred_ = std::move(deferred); }
  /// What was given, or else what the slot holds.
  Tensor value() const { return deferred_ ? deferred_ : slot_.view(); }

 private:
  static inline thread_local Handover* innermost_ = nullptr;

  const Slot& slot_;
  bool accepts_;
  Handover* outer_;
  Tensor deferred_;
};

}  // namespace feedline
