// Runs the engine from Python: without the global interpreter lock (GIL), and so that Ctrl-C still stops it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include <nanobind/nanobind.h>

#include "core/support/interrupt.hpp"
#include "core/support/reporter.hpp"
#include "core/support/stopwatch.hpp"

namespace hemera::python {

namespace nb = nanobind;

/// Stops the calls that daemon threads are still making when Python exits, and waits a moment for them. They then raise
/// SystemExit. The module registers this function with atexit.
void stop_calls_at_exit();

/// One call from Python into the engine. It passes the engine's notes and progress on to a Python listener, and stops
/// the work when that listener or a signal handler raises an exception. Notes and errors are reworded for Python.
class Call : public Reporter {
  public:
    /// The listener is None, or has the methods note(message: bytes) and progress(stage: str, fraction: float).
    explicit Call(nb::handle listener = nb::none()) : listener_(listener) {}

    /// Calls `work` with the GIL released, so `work` must not touch Python objects. A Python exception that stopped the
    /// work is raised again here.
    void run(const std::function<void()>& work);

    void note(std::string_view message) override;
    void progress(std::string_view stage, double fraction) override;

  private:
    /// Returns whether another thread is shutting the interpreter down.
    bool is_interpreter_exiting() const;
    /// This is the call's StopCheck. On the calling thread it also lets Python run its signal handlers now and then.
    bool must_stop();
    /// Calls `action` with the GIL held. The first Python exception is kept in `raised_`, and later actions are
    /// skipped.
    void with_gil(const std::function<void()>& action);

    nb::handle listener_;
    std::thread::id caller_ = std::this_thread::get_id();
    Stopwatch since_signals_;
    Stopwatch since_progress_;
    std::string stage_;
    /// This flag says whether `raised_` is set. Unlike `raised_`, it may be read without the GIL.
    std::atomic<bool> has_raised_ = false;
    std::optional<nb::python_error> raised_;
};

}  // namespace hemera::python
