#include "support/interrupt.hpp"

#include <atomic>

namespace hemera {

namespace {
std::atomic<bool> interrupt_requested{false};
}

void request_interrupt() {
    interrupt_requested = true;
}

void throw_if_interrupted() {
    if (interrupt_requested) throw Interrupted();
}

}  // namespace hemera
