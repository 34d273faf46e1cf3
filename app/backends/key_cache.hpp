#pragma once

#include <memory>

#include "app/model/key_source.hpp"

namespace fhegpu {

/// Keeps the one form of a key that was last asked for. Jobs share it, and so keep it alive.
template <class Key>
class KeyCache {
 public:
  /// `form` tells apart several forms of one source's key. `make` returns a shared pointer.
  template <class Make>
  std::shared_ptr<const Key> get(const SharedKeys& source, size_t form, Make make) {
    if (source != source_ || form != form_ || !key_) {
      key_.reset();  // First, so that two keys need not fit at once.
      key_ = make();
      source_ = source;
      form_ = form;
    }
    return key_;
  }

  void clear() { key_.reset(); }
  void clear_unless(const SharedKeys& source) {
    if (source != source_) clear();
  }

 private:
  SharedKeys source_;
  size_t form_ = 0;
  std::shared_ptr<const Key> key_;
};

}  // namespace fhegpu
