#pragma once

#include <stdexcept>

namespace hemera {

class Interrupted : public std::runtime_error {
  public:
    Interrupted() : std::runtime_error("interrupted") {}
};

/// Asks all running work to stop. Safe in a signal handler.
void request_interrupt();

/// Long loops call this between steps, so that a stop unwinds the stack and removes unfinished files.
void throw_if_interrupted();

}  // namespace hemera
