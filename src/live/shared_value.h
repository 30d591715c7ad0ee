#pragma once

#include <sys/mman.h>

#include "base/fact.h"
#include "os/files.h"

namespace preflight {

/// Plain data, zeroed at first, that a child can write and its parent read, even while the child hangs.
template <class T>
class SharedValue {
public:
    SharedValue()
        : value_(static_cast<T*>(mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
        if (value_ == MAP_FAILED) throw Unknown{"mmap: " + system_error_text()};
    }
    SharedValue(const SharedValue&) = delete;
    SharedValue& operator=(const SharedValue&) = delete;
    ~SharedValue() { munmap(value_, sizeof(T)); }

    T& operator*() const { return *value_; }
    T* operator->() const { return value_; }

private:
    T* value_;
};

} // namespace preflight
